# For `promtool test rules`. Each sick series has a healthy neighbour, which must raise nothing.
rule_files: [../../../../../deploy/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a healthy cluster is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="tideline",instance="a"}', values: 1x40}
      - {series: 'tideline_disk_online{job="tideline",instance="a",path="/d"}', values: 1x40}
      - {series: 'tideline_controller_active{job="tideline",instance="a"}', values: 1x40}
      - {series: 'tideline_zookeeper_connected{job="tideline",instance="a"}', values: 1x40}
      - {series: 'tideline_partitions_offline{job="tideline"}', values: 0x40}
      - {series: 'tideline_partitions_below_min_isr{job="tideline"}', values: 0x40}
      - {series: 'tideline_partitions_under_replicated{job="tideline"}', values: 0x30 5x9}
      - {series: 'tideline_incidents{job="tideline",kind="records_lost"}', values: 0x40}
      - {series: 'tideline_incidents{job="tideline",kind="unclean_election"}', values: 0x40}
      - {series: 'tideline_incidents{job="tideline",kind="set_aside"}', values: 0x40}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 40m, exp_samples: []}

  - name: everything goes wrong
    interval: 1m
    input_series:
      - {series: 'tideline_broker_up{job="tideline",id="1"}', values: 1x40}
      - {series: 'tideline_broker_up{job="tideline",id="2"}', values: 0x40}
      - {series: 'up{job="tideline",instance="failed"}', values: 1x40}
      - {series: 'up{job="tideline",instance="stuck"}', values: 1x40}
      - {series: 'up{job="tideline",instance="gone"}', values: 0x40}
      - {series: 'tideline_disk_online{job="tideline",instance="failed",path="/d"}', values: 0x40}
      - {series: 'tideline_controller_active{job="tideline"}', values: 0x40}
      - {series: 'tideline_zookeeper_connected{job="tideline"}', values: 0x40}
      - {series: 'tideline_partitions_offline{job="tideline"}', values: 1x40}
      - {series: 'tideline_partitions_below_min_isr{job="tideline"}', values: 1x40}
      - {series: 'tideline_partitions_under_replicated{job="tideline"}', values: 1x40}
      - {series: 'tideline_disk_capacity_bytes{job="tideline",path="/full"}', values: 1000x40}
      - {series: 'tideline_disk_free_bytes{job="tideline",path="/full"}', values: 50x40}
      - {series: 'tideline_disk_capacity_bytes{job="tideline",path="/filling"}', values: 1000x40}
      - {series: 'tideline_disk_free_bytes{job="tideline",path="/filling"}', values: 390-3x40}
      - {series: 'tideline_disk_capacity_bytes{job="tideline",path="/steady"}', values: 1000x40}
      - {series: 'tideline_disk_free_bytes{job="tideline",path="/steady"}', values: 300x40}
      - {series: 'kafka_topic_partition_current_offset{job="tideline",topic="stuck",partition="0"}', values: 0+10x40}
      - {series: 'tideline_partition_last_stable_offset{job="tideline",topic="stuck",partition="0"}', values: 0x40}
      - {series: 'kafka_topic_partition_current_offset{job="tideline",topic="busy",partition="0"}', values: 50+10x40}
      - {series: 'tideline_partition_last_stable_offset{job="tideline",topic="busy",partition="0"}', values: 0+10x40}
      - {series: 'kafka_consumergroup_lag_sum{job="tideline",consumergroup="losing",topic="t"}', values: 2000+100x40}
      - {series: 'kafka_consumergroup_lag_sum{job="tideline",consumergroup="gaining",topic="t"}', values: 9000-100x40}
      - {series: 'tideline_incidents{job="tideline",kind="records_lost"}', values: 1x40}
      - {series: 'tideline_incidents{job="tideline",kind="unclean_election"}', values: 1x40}
      - {series: 'tideline_incidents{job="tideline",kind="set_aside"}', values: 1x40}
      - {series: 'tideline_mirror_stopped{job="tideline",topic="stopped"}', values: 1x40}
      - {series: 'tideline_mirror_stopped{job="tideline",topic="gaining"}', values: 0x40}
      - {series: 'tideline_mirror_written_after_promotion_records{job="tideline",topic="written"}', values: 7x40}
      - {series: 'tideline_mirror_written_after_promotion_records{job="tideline",topic="gaining"}', values: 0x40}
      - {series: 'tideline_mirror_problems{job="tideline",mirror="sick"}', values: 1x40}
      - {series: 'tideline_mirror_problems{job="tideline",mirror="recovered"}', values: 1x30 0x9}
      - {series: 'tideline_mirror_lag_seconds{job="tideline",topic="losing"}', values: 0+60x40}
      - {series: 'tideline_mirror_lag_records{job="tideline",topic="losing"}', values: 0+10x40}
      - {series: 'tideline_mirror_lag_seconds{job="tideline",topic="gaining"}', values: 0+60x40}
      - {series: 'tideline_mirror_lag_records{job="tideline",topic="gaining"}', values: 9000-100x40}
    promql_expr_test:
      - expr: count without (__name__, alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {value: 1, labels: '{alertname="TidelineBrokerDown",id="2"}'}
          - {value: 1, labels: '{alertname="TidelineScrapeFailing",instance="gone"}'}
          - {value: 1, labels: '{alertname="TidelinePartitionsOffline"}'}
          - {value: 1, labels: '{alertname="TidelineBelowMinIsr"}'}
          - {value: 1, labels: '{alertname="TidelineUnderReplicated"}'}
          - {value: 1, labels: '{alertname="TidelineRecordsLost"}'}
          - {value: 1, labels: '{alertname="TidelineUncleanElection"}'}
          - {value: 1, labels: '{alertname="TidelineDataSetAside",kind="set_aside"}'}
          - {value: 1, labels: '{alertname="TidelineNoController"}'}
          - {value: 1, labels: '{alertname="TidelineZooKeeperLost"}'}
          - {value: 1, labels: '{alertname="TidelineDiskFilling",path="/full"}'}
          - {value: 1, labels: '{alertname="TidelineDiskFilling",path="/filling"}'}
          - {value: 1, labels: '{alertname="TidelineDiskFailed",instance="failed",path="/d"}'}
          - {value: 1, labels: '{alertname="TidelineDiskFailed",instance="stuck"}'}
          - {value: 1, labels: '{alertname="TidelineLastStableOffsetStuck",topic="stuck",partition="0"}'}
          - {value: 1, labels: '{alertname="TidelineGroupLagGrowing",consumergroup="losing",topic="t"}'}
          - {value: 1, labels: '{alertname="TidelineMirrorStopped",topic="stopped"}'}
          - {value: 1, labels: '{alertname="TidelineMirrorSourceWritten",topic="written"}'}
          - {value: 1, labels: '{alertname="TidelineMirrorProblem",mirror="sick"}'}
          - {value: 1, labels: '{alertname="TidelineMirrorLagging",topic="losing"}'}
