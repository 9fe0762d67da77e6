# promtool test rules prometheus-rules.test.yml
rule_files: [prometheus-rules.yml]
evaluation_interval: 1m

tests:
  - name: a takeover, a lost race and a moment's lag wake nobody
    interval: 1m
    input_series:
      - {series: 'vppflow_workers{job="v",instance="a"}', values: 2x20}
      - {series: 'vppflow_shard_lag_seconds{job="v",instance="a",shard="0"}', values: 0 90 0x18}
      - {series: 'vppflow_shard_owned{job="v",instance="a",shard="0"}', values: 1 0x19}
      - {series: 'vppflow_shard_owned{job="v",instance="b",shard="0"}', values: 0 0 1x18}
      - {series: 'vppflow_batches_total{job="v",instance="a",outcome="fenced"}', values: 0+5x20}
      - {series: 'vppflow_batches_total{job="v",instance="a",outcome="unknown"}', values: 0 1x19}
      - {series: 'vppflow_role_unstaffed{job="v",instance="a",role="bid"}', values: 0 1 0x18}
      - {series: 'vppflow_stream_bytes{job="v",instance="a",stream="VPP_IN"}', values: 69x20}
      - {series: 'vppflow_stream_max_bytes{job="v",instance="a",stream="VPP_IN"}', values: 100x20}
      - {series: 'vppflow_stream_bytes{job="v",instance="a",stream="VPP_OUT"}', values: 5x20}
      - {series: 'vppflow_stream_max_bytes{job="v",instance="a",stream="VPP_OUT"}', values: 0x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: the last worker goes
    interval: 1m
    input_series:
      - {series: 'vppflow_workers{job="v",instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: VppflowNoWorker, eval_time: 3m, exp_alerts: []}
      - alertname: VppflowNoWorker
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker can be scraped, so inputs and deadlines may be waiting. Start one.

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'vppflow_shard_lag_seconds{job="v",instance="a",shard="3"}', values: 0+60x10}
      - {series: 'vppflow_shard_lag_seconds{job="v",instance="b",shard="3"}', values: 0x10}
      - {series: 'vppflow_shard_owned{job="v",instance="a",shard="4"}', values: 0x10}
      - {series: 'vppflow_batches_total{job="v",instance="a",outcome="refused"}', values: 0+60x10}
      - {series: 'vppflow_role_unstaffed{job="v",instance="a",role="bid"}', values: 1x10}
      - {series: 'vppflow_archive_failing{job="v",instance="a"}', values: 1x10}
      - {series: 'vppflow_stream_bytes{job="v",instance="a",stream="VPP_IN"}', values: 75x10}
      - {series: 'vppflow_stream_max_bytes{job="v",instance="a",stream="VPP_IN"}', values: 100x10}
    alert_rule_test:
      - alertname: VppflowShardStalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: v, shard: "3"}
            exp_annotations:
              summary: An input of shard 3 has waited 180 s. See `vppflow status`.
      - alertname: VppflowShardUnowned
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: v, shard: "4"}
            exp_annotations:
              summary: No worker has caught up with shard 4. See the workers' logs.
      - alertname: VppflowCommitsFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: v}
            exp_annotations:
              summary: The server refuses decisions, or does not answer them. See `vppflow status`.
      - alertname: VppflowRoleUnstaffed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: v, role: bid}
            exp_annotations:
              summary: No worker has the role bid. Start one.
      - alertname: VppflowStreamFilling
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: v, stream: VPP_IN}
            exp_annotations:
              summary: VPP_IN is 75% full. Raise its size.
      - alertname: VppflowArchiveFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: v}
            exp_annotations:
              summary: A worker cannot use the archive, so the streams may fill. See `vppflow status`.
