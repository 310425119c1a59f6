# Every gateway reports the same catalogue, hence `max`. The rules need no labels from the scrape.
groups:
  - name: pardus
    rules:
      - alert: PardusBacklogGrowing
        expr: |
          max by (stage) (pardus_owed_jobs) > 500
          and deriv(max by (stage) (pardus_owed_jobs)[30m:1m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Photos reach {{ $labels.stage }} faster than it clears them. Add workers."

      - alert: PardusStageStalled
        expr: |
          max by (stage) (pardus_owed_jobs) > 0
          unless sum by (stage) (increase(pardus_jobs_total{outcome="done"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stage }} has work and finishes none. Run pardus doctor."

      - alert: PardusDeadLetters
        expr: max by (stage) (pardus_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stage }} gave up on {{ $value }} jobs. Run pardus status, then retry."

      # After two weeks a camera is taken to have been collected.
      - alert: PardusCameraSilent
        expr: |
          time() - max by (project, camera) (pardus_camera_last_photo_timestamp_seconds)
          > 3 * 86400 < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: >-
            Camera {{ $labels.camera }} of {{ $labels.project }} has sent nothing for three days.
            pardus status says which it is.

      - alert: PardusDependencyDown
        expr: min by (dependency) (pardus_dependency_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A service cannot reach the {{ $labels.dependency }}. Run pardus doctor."

      - alert: PardusGatewayDown
        expr: absent(pardus_owed_jobs)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No gateway is reporting, so uploads may fail and most alerts are blind.
