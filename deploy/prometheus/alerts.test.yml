rule_files: [alerts.yml]

tests:
  - name: only a large backlog that keeps growing
    interval: 1m
    input_series:
      - {series: 'pardus_owed_jobs{stage="segmentation",instance="a"}', values: 600+20x60}
      - {series: 'pardus_owed_jobs{stage="segmentation",instance="b"}', values: 600+20x60}
      - {series: 'pardus_owed_jobs{stage="features"}', values: 5000-20x60}
      - {series: 'pardus_owed_jobs{stage="scoring"}', values: 0+2x60}
    alert_rule_test:
      - {alertname: PardusBacklogGrowing, eval_time: 20m}
      - alertname: PardusBacklogGrowing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, stage: segmentation}
            exp_annotations:
              summary: Photos reach segmentation faster than it clears them. Add workers.

  - name: a stage that has no worker or only retries, but not one that is busy or idle
    interval: 1m
    input_series:
      - {series: 'pardus_owed_jobs{stage="segmentation"}', values: 3x30}
      - {series: 'pardus_owed_jobs{stage="features"}', values: 3x30}
      - {series: 'pardus_jobs_total{stage="features",outcome="done"}', values: 7x30}
      - {series: 'pardus_jobs_total{stage="features",outcome="retried"}', values: 0+1x30}
      - {series: 'pardus_owed_jobs{stage="scoring"}', values: 900x30}
      - {series: 'pardus_jobs_total{stage="scoring",outcome="done"}', values: 0+50x30}
      - {series: 'pardus_owed_jobs{stage="clustering"}', values: 0x30}
    alert_rule_test:
      - {alertname: PardusStageStalled, eval_time: 10m}
      - alertname: PardusStageStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, stage: segmentation}
            exp_annotations: {summary: segmentation has work and finishes none. Run pardus doctor.}
          - exp_labels: {severity: critical, stage: features}
            exp_annotations: {summary: features has work and finishes none. Run pardus doctor.}

  - name: dead letters until they are retried
    interval: 1m
    input_series:
      - {series: 'pardus_dead_letters{stage="scoring",instance="a"}', values: 2x10 0x10}
      - {series: 'pardus_dead_letters{stage="scoring",instance="b"}', values: 2x10 0x10}
    alert_rule_test:
      - alertname: PardusDeadLetters
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, stage: scoring}
            exp_annotations: {summary: "scoring gave up on 2 jobs. Run pardus status, then retry."}
      - {alertname: PardusDeadLetters, eval_time: 15m}

  - name: a camera that has been silent for three days, until it counts as collected
    interval: 1m
    input_series: # two, four and fifteen days before the test's clock starts
      - series: pardus_camera_last_photo_timestamp_seconds{project="p",camera="busy"}
        values: -172800x5
      - series: pardus_camera_last_photo_timestamp_seconds{project="p",camera="quiet"}
        values: -345600x5
      - series: pardus_camera_last_photo_timestamp_seconds{project="p",camera="collected"}
        values: -1296000x5
    alert_rule_test:
      - alertname: PardusCameraSilent
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, project: p, camera: quiet}
            exp_annotations:
              summary: >-
                Camera quiet of p has sent nothing for three days. pardus status says which it is.

  - name: a lasting outage, and a gateway that has gone
    interval: 1m
    input_series:
      - {series: 'pardus_dependency_up{dependency="store"}', values: 1 0x20}
      - {series: 'pardus_dependency_up{dependency="queue"}', values: 1x6 0 1x13}
      - {series: 'pardus_owed_jobs{stage="scoring"}', values: 0x10 stale}
    alert_rule_test:
      - alertname: PardusDependencyDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, dependency: store}
            exp_annotations: {summary: A service cannot reach the store. Run pardus doctor.}
      - {alertname: PardusGatewayDown, eval_time: 10m}
      - alertname: PardusGatewayDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway is reporting, so uploads may fail and most alerts are blind.
