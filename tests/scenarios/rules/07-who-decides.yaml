# Only a human whom the pool lists as an ops-lead decides. It takes enough of them to approve.
use: ../shared/hubei.yaml

vars:
  by_two: {approvals_required: 2}
  third: {id: third, kind: HUMAN, roles: [ops-lead]}
  with_a_third: [$people.0, $people.1, $people.2, $third]

routines:
  # It has 24 MW, against an award of 28.
  a plan waits:
    steps:
      - do: award
        with: {mwh: 7}
        keep: {waiting: ProposalSuspended.proposal_id}

  a plan waits for two:
    steps:
      - do: set up
        with: {policy: $by_two, people: $with_a_third, approvers: [$lead, $risk]}
      - do: a plan waits

---
scenario: The pool says who decides, whatever the message claims
steps:
  - do: set up
    with: {people: [{id: $lead, kind: HUMAN, roles: [trader]}, $people.1, $people.2]}
  - do: a plan waits
  - do: decide
    with: {id: $waiting}
    rejected: approver_lacks_role
  - do: decide
    with: {id: $waiting, decision: reject, by: nobody}
    rejected: approver_unknown
  - send: decision
    body:
      proposal_id: $waiting
      digest: "0000000000000000000000000000000000000000000000000000000000000000"
      decision: approve
      approver: {id: $risk, role: ops-lead}
    rejected: digest_mismatch
  - do: decide
    with: {id: none, by: $risk}
    rejected: unknown_proposal
  - query: inbox
    expect: {proposal_id: [$waiting]}

---
scenario: It takes all to approve, and one to reject
steps:
  - do: a plan waits for two
  - do: decide
    with: [{id: $waiting}, {id: $waiting}]
    expect: {types: [InputHandled]}
  - do: decide
    with: {id: $waiting, decision: reject, by: $risk}
    expect: {ProposalRejected.rejected_by: $risk}
  - expect: {DispatchCommand: none}
  - query: alerts
    where: {state: FIRING}
    expect: {code: [shortfall]}

---
scenario: A person who leaves loses their vote, even if they return
steps:
  - do: a plan waits for two
  - do: decide
    with: {id: $waiting}
  - send: pool
    body: {revision: $revision, mode: SIMULATION, market: hubei, policy: $by_two, people: $present}
    each:
      - {revision: 2, present: [$people.1, $people.2, $third]}
      - {revision: 3, present: $with_a_third}
  - do: decide
    with: {id: $waiting, by: $risk}
    expect: {ProposalReleased: none}
  - do: decide
    with: {id: $waiting, by: third}
    expect: {ProposalReleased.authority.approvers: [$risk, third]}

---
scenario: Widening takes every approver, and narrowing takes one
steps:
  - do: set up
    with: {policy: $by_two, approvers: [$lead, $risk]}
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 20}}
    expect: {EnvelopeChanged.revision: 2}
  - do: revise the plans' envelope
    with:
      - {revision: 3, bounds: {max_total_mw: 21}}
      - {revision: 3, bounds: {}}
      - {revision: 3, bounds: {max_total_mw: 20}, timescales: [DAY_AHEAD, INTRADAY]}
    expect: {EnvelopeChanged: none}
  - query: inbox
    expect: [{approved_by: [$risk]}]
    keep: {request: 0.proposal_id}
  - do: decide
    with: {id: $request, by: $risk}
    expect: {EnvelopeChanged: none}
  - do: decide
    with: {id: $request}
    expect: {EnvelopeChanged.approval.approved_by: [$risk, $lead]}

---
scenario: An agent cannot send itself an envelope
steps:
  - do: set up
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 99}, approvers: $approvers}
    rejected: $code
    each:
      - {approvers: [resource-agent], code: approver_not_human}
      - {approvers: [], code: approver_unknown}
