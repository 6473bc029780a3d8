# Alerts to start from. Name this file under `rule_files`, and adjust the times to your work.
groups:
  - name: anteroom
    rules:
      - alert: AnteroomDown
        expr: up{job="anteroom"} == 0 or anteroom_namespace_up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Anteroom at {{ $labels.instance }} does not answer"

      - alert: AnteroomRefusesWork
        expr: anteroom_refusing_work == 1
        labels: { severity: page }
        annotations:
          summary: "Namespace {{ $labels.namespace }} refuses new work: the server's {{ $labels.cause }} is full"

      - alert: AnteroomMemoryNearlyFull
        expr: anteroom_memory_used_bytes / anteroom_memory_budget_bytes > 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Records take {{ $value | humanizePercentage }} of the memory budget, even with history trimmed"

      - alert: AnteroomNoWorker
        expr: |
          anteroom_line_concern{kind="queues", code="stalled"}
            unless ignoring (code) anteroom_line_waiting_for{code="paused"}
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Queue {{ $labels.name }} has jobs and no worker"

      # Pauses and devices that are switched off are somebody's choice.
      - alert: AnteroomLongWait
        expr: |
          anteroom_line_oldest_wait_seconds > 900
            unless ignoring (code) anteroom_line_waiting_for{code=~"paused|reader_offline"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Something has waited in {{ $labels.name }} for {{ $value | humanizeDuration }}"

      - alert: AnteroomNewDeadJobs
        expr: delta(anteroom_items{kind="queues", state="dead"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Jobs have died in namespace {{ $labels.namespace }}"

      - alert: AnteroomFailing
        expr: anteroom_line_concern{code="failing"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "More goes wrong than well in {{ $labels.name }}"

      - alert: AnteroomNearlyFull
        expr: anteroom_line_concern{code="nearly_full"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }} is close to its limit"

      # Take the filter away if every mailbox matters, and there are no more than 4,000.
      - alert: AnteroomUnwatchedLines
        expr: anteroom_unwatched_lines{kind!="mailboxes"} > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "These alerts miss {{ $value }} {{ $labels.kind }} of namespace {{ $labels.namespace }}"

      - alert: AnteroomUnwatchedNamespaces
        expr: anteroom_namespaces > 200
        labels: { severity: warning }
        annotations:
          summary: "One scrape covers 200 of {{ $value }} namespaces: scrape the others with tokens of their own"

      - alert: AnteroomResourceOutOfService
        expr: anteroom_line_items{kind="pools", state="disabled"} > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Pool {{ $labels.name }} has {{ $value }} resources out of service"
