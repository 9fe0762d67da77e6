# A live pool with no `start` begins at the real time, and so runs both ways.
scenario: A live pool signs what people do, and notices a unit that does not answer
steps:
  - send: pool
    body:
      mode: LIVE
      policy: {auto_bid: false, receipt_timeout_seconds: 1}
      people:
        - {id: admin, kind: HUMAN, roles: [admin]}
        - {id: lead, kind: HUMAN, roles: [ops-lead]}
  - send: resources
    body: {resources: [{id: g, unit_id: engine, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}]}
  - name: An award with no bid goes to a person
    send: award
    body: {market_date: $tomorrow, awarded_mwh: {all_day: 1}, clearing_price_per_mwh: {all_day: 400}}
    keep: {plan: ProposalCreated}
  - name: Nobody approves unsigned, or for another
    send: decision
    as: $signer
    body: {proposal_id: $plan.id, digest: $plan.digest, decision: approve, approver: {id: lead}}
    rejected: $code
    each:
      - {signer: null, code: signature_missing}
      - {signer: admin, code: signature_invalid}
  - send: decision
    body: {proposal_id: $plan.id, digest: $plan.digest, decision: approve, approver: {id: lead}}
    expect: {DispatchCommand: {mode: LIVE, mw.values.last: 4}}
  - advance: 2s
  - expect:
      ProposalFailed.failed_records: [{record_id: engine, error.code: receipt_missing}]
      Alert.some: {code: receipt_missing, state: FIRING}
