# For one cluster, scraped under the job name `tideline`. docs/monitoring.md says what to do about each alert.
#
# A series that moves between brokers is aggregated, so that a change of leader or controller restarts no `for`.
groups:
  - name: tideline
    rules:
      - alert: TidelineBrokerDown
        expr: max by (id) (tideline_broker_up{job="tideline"}) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Broker {{ $labels.id }} is down.

      - alert: TidelineScrapeFailing
        expr: up{job="tideline"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}, so no alert covers what it leads.

      - alert: TidelinePartitionsOffline
        expr: max(tideline_partitions_offline{job="tideline"}) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader, and take no reads or writes."

      - alert: TidelineBelowMinIsr
        expr: sum(tideline_partitions_below_min_isr{job="tideline"}) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have too few replicas in sync to take acks=all writes."

      - alert: TidelineUnderReplicated
        expr: sum(tideline_partitions_under_replicated{job="tideline"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica out of sync."

      - alert: TidelineRecordsLost
        expr: sum(tideline_incidents{job="tideline", kind="records_lost"}) > 0
        labels: {severity: critical}
        annotations:
          summary: Committed records are lost. 'tideline cluster health' says where.

      - alert: TidelineUncleanElection
        expr: sum(tideline_incidents{job="tideline", kind="unclean_election"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions elected a leader that may lack acked records."

      - alert: TidelineDataSetAside
        expr: tideline_incidents{job="tideline", kind="set_aside"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has set records aside in {{ $value }} folders."

      - alert: TidelineNoController
        expr: absent(tideline_controller_active{job="tideline"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No broker is the controller, so a failed leader would not be replaced.

      - alert: TidelineZooKeeperLost
        expr: tideline_zookeeper_connected{job="tideline"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is out of touch with ZooKeeper."

      - alert: TidelineDiskFilling
        expr: |
          tideline_disk_free_bytes{job="tideline"} / tideline_disk_capacity_bytes < 0.1
          or
          tideline_disk_free_bytes{job="tideline"} / tideline_disk_capacity_bytes < 0.4
            and predict_linear(tideline_disk_free_bytes{job="tideline"}[1h], 4 * 3600) < 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.path }} on {{ $labels.instance }} is nearly full, or will be in four hours."

      - alert: TidelineDiskFailed
        # A disk that is stuck gives no series at all.
        expr: |
          tideline_disk_online{job="tideline"} == 0
          or
          up{job="tideline"} == 1 unless on (instance) tideline_disk_online{job="tideline"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A log directory on {{ $labels.instance }} has failed or does not answer. {{ $labels.path }}

      - alert: TidelineLastStableOffsetStuck
        # Still below where the high watermark was 20 minutes ago, which is longer than a transaction may last by default.
        expr: |
          max by (topic, partition) (tideline_partition_last_stable_offset{job="tideline"})
          < max by (topic, partition) (kafka_topic_partition_current_offset{job="tideline"} offset 20m)
          and
          max by (topic, partition) (tideline_partition_last_stable_offset{job="tideline"})
          < max by (topic, partition) (kafka_topic_partition_current_offset{job="tideline"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An open transaction holds up read_committed consumers of {{ $labels.topic }}-{{ $labels.partition }}.

      - alert: TidelineGroupLagGrowing
        expr: |
          max by (consumergroup, topic) (kafka_consumergroup_lag_sum{job="tideline"}) > 1000
          and
          max by (consumergroup, topic) (kafka_consumergroup_lag_sum{job="tideline"})
          > max by (consumergroup, topic) (kafka_consumergroup_lag_sum{job="tideline"} offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Group {{ $labels.consumergroup }} is {{ $value }} records behind on {{ $labels.topic }}, and losing ground.

      - alert: TidelineMirrorStopped
        expr: sum by (topic) (tideline_mirror_stopped{job="tideline"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.topic }} are no longer copied. 'tideline mirror status' says why."

      - alert: TidelineMirrorSourceWritten
        expr: sum by (topic) (tideline_mirror_written_after_promotion_records{job="tideline"}) > 0
        labels: {severity: critical}
        annotations:
          summary: The source has {{ $value }} records of {{ $labels.topic }} that the promoted copy will never get.

      - alert: TidelineMirrorProblem
        expr: sum by (mirror) (tideline_mirror_problems{job="tideline"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Mirror {{ $labels.mirror }} is not copying everything. 'tideline mirror status' says why.

      - alert: TidelineMirrorLagging
        # A mirror that is gaining on its first backlog is far behind in time, and needs nobody.
        expr: |
          max by (topic) (tideline_mirror_lag_seconds{job="tideline"}) > 300
          and
          sum by (topic) (tideline_mirror_lag_records{job="tideline"})
          >= sum by (topic) (tideline_mirror_lag_records{job="tideline"} offset 10m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The copy of {{ $labels.topic }} is {{ $value }} seconds behind its source, and not gaining.
