"""Where and when: deployments, left-right links, travel and capture histories."""
