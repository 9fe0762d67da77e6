### The pipeline's reasons, by their codes. `common/domain/src/reason/sentences.rs` has the English.

## Why a bid is rejected

bid_malformed = 申报未覆盖全天，或电量填报有误。
bid_sells_too_much = { $time } 申报卖出 { $mw } MW，而资源池最多 { $limit } MW。
bid_buys_too_much = { $time } 申报买入 { $mw } MW，而资源池最多 { $limit } MW。
bid_price_outside = { $time } 的报价 { $price } 超出市场限价 { $least } 至 { $most }。
bid_segment_small = { $time } 有一段仅 { $mw } MW，而市场最小申报量为 { $least } MW。
bid_segments_many = { $time } 单向申报了 { $count } 段，而市场最多允许 { $most } 段。
bid_prices_fall = { $time } 的报价递减，而市场要求递增。
bid_prices_cross = { $time } 最高以 { $buys } 买入、最低以 { $sells } 卖出，构成自成交。
bid_quantity_off_step = { $time } 的申报有一段 { $mw } MW，而市场的申报步长为 { $step } MW。
bid_price_off_step = { $time } 的申报价为 { $price }，而市场的价格步长为 { $step }。
bid_outside_auction = 申报在 { $time } 有报单，而 { $product } 不在该时段交割。
bid_for_no_product = 市场已没有 { $product }。
offer_off_step = 第 { $block } 时段申报 { $mw } MW，而市场的申报步长为 { $step } MW。
offer_price_invalid = 第 { $block } 时段的申报价为 { $price }，而市场只接受不低于零、精确到分的价格。
offer_not_held = 若此申报中标，{ $time } 将有 { $mw } MW 备用无法预留。
offer_displaces_position = 若此申报中标，{ $time } 将无法履行 { $mw } MW 的持仓。
no_envelope_for_product = 没有授权范围涵盖 { $product } 的申报。
reserve_already_sold = { $date } 已售出最多 { $mw } MW 的 { $product }。此申报是按取代它来校验的。
earlier_award_unknown = { $date } 的 { $product } 结果尚未送达，持仓未知。
reserve_malformed = 计划让 { $resource } 预留的 { $product } 备用并未售出，或它不具备该资质。
reserve_left_out = { $time } 计划预留 { $mw } MW 备用，而资源池可预留 { $possible } MW。
reserve_lacks_power = 若备用被调用，{ $resource } 在 { $time } 将达到 { $mw } MW，超出其 { $limit } MW 的限值。
reserve_lacks_energy = { $time } { $resource } 的电量将为 { $mwh } MWh，超出备用所允许的 { $limit } MWh。
reserve_overloads_connection = { $time } { $connection } 无法承载其下预留的备用。
short_by_reserve = { $from } 至 { $until } 缺口 { $mwh } MWh，因为要为已售出的备用留出余量。
reserve_not_held = { $date } { $from } 至 { $until }，{ $mw } MW 的 { $product } 已售出但未能预留。
auction_bid_missing = { $date } 的 { $product } 申报已截止，但没有下发任何申报。
auction_award_missing = { $date } 的 { $product } 结果尚未送达。
new_deal = 新入账了一笔 { $product } 交易。

## Which limit a plan breaks

plan_malformed = 计划没有对应的中标结果，或缺口、成本填报有误。
commanded_twice = 计划对 { $resource } 重复下令。
commanded_for_another_day = 计划对 { $resource } 的指令不属于当日。
commanded_through_another_unit = 计划通过 { $resource } 不属于的单元向其下令。
past_power_limit = { $time } { $resource } 的设定值为 { $mw } MW，超出其 { $limit } MW 的限值。
past_energy_limit = { $time } 之后 { $resource } 的电量将为 { $mwh } MWh，超出其 { $limit } MWh 的限值。
below_final_level = { $resource } 日末电量将为 { $mwh } MWh，低于要求的 { $required } MWh。
not_ready_to_leave = { $resource } 在 { $date } { $time } 出发时电量将为 { $mwh } MWh，低于要求的 { $required } MWh。
own_use_misstated = 计划中 { $connection } 的自用电量与其设定值、负荷及零售电价不符。
past_cycle_limit = { $resource } 还将放电 { $mwh } MWh，而当日循环次数只允许 { $limit } MWh。
past_ramp_limit = { $time } { $resource } 将变化 { $mw } MW，而爬坡限值为 { $limit } MW。
below_min_run_mw = { $time } { $resource } 的设定值为 { $mw } MW，低于其最小出力 { $limit } MW。
run_too_short = { $time } { $resource } 将停机，比最短运行时间提前 { $minutes } 分钟。
rest_too_short = { $time } { $resource } 将启动，比最短停机时间提前 { $minutes } 分钟。
call_too_long = { $time } { $resource } 将超过最长连续调用时间。
past_export_limit = { $time } { $connection } 将上网 { $mw } MW，超出其 { $limit } MW 的限值。
past_import_limit = { $time } { $connection } 将下网 { $mw } MW，超出其 { $limit } MW 的限值。

## Why a plan misses its award

plan_short = 计划比中标量少 { $mwh } MWh，策略允许 { $tolerance } MWh。
short_of_power = { $from } 至 { $until } 功率不足，缺口 { $mwh } MWh。
short_of_energy = { $from } 至 { $until } 储能电量过低或过满，缺口 { $mwh } MWh。
short_by_resolution = { $from } 至 { $until } 中标量的精度小于 1 kW，缺口 { $mwh } MWh。
short_in_the_past = { $from } 至 { $until } 时段已过，缺口 { $mwh } MWh。
short_by_connection = { $from } 至 { $until } 并网点 { $id } 已达限值，缺口 { $mwh } MWh。
short_by_cycles = { $from } 至 { $until } { $id } 的当日循环次数已用完，缺口 { $mwh } MWh。
short_by_ramp = { $from } 至 { $until } { $id } 爬坡速度不足，缺口 { $mwh } MWh。
short_by_runs = { $from } 至 { $until } { $id } 受启停或调用时长限制，缺口 { $mwh } MWh。
short_by_trip = { $from } 至 { $until } { $id } 在外运行或须为出车充电，缺口 { $mwh } MWh。
short_by_own_use = { $from } 至 { $until } { $id } 优先自用且不从市场购电，缺口 { $mwh } MWh。
short_by_baseline = { $from } 至 { $until } { $id } 因缺少基线暂不调用，缺口 { $mwh } MWh。
not_converged = 优化未收敛：计划是安全的，但可能远非最优。
award_names_another_bid = 中标结果指向申报 { $named }，而当日已下发的申报是 { $released }。
award_names_no_released_bid = 中标结果指向申报 { $named }，但 { $date } 没有已下发的申报。
award_without_bid = { $date } 没有已下发的申报，却收到了中标结果。
award_exceeds_bid = { $time } 的中标量为 { $awarded } MWh，而申报量只有 { $offered } MWh。

## Why a day is planned again

cause_unit_halted = { $by } 停止了单元 { $unit }。
cause_unit_resumed = { $by } 恢复了单元 { $unit }。
cause_resumed = { $by } 恢复了资源池。
cause_award = 新的中标量 { $mwh } MWh 取代了原来的 { $before } MWh。
cause_envelope = 授权范围 { $envelope } 已不再涵盖它下发的计划。
cause_fault = { $resource } 自 { $time } 起故障（{ $text }）。
cause_fault_over = { $resource } 已从故障中恢复。
cause_refusal = { $unit } 拒绝了指令：{ $text }
cause_refusal_over = { $unit } 已重新接受指令。
cause_unit_silent = { $unit } 已失联，不再分配新任务。
cause_unit_heard = { $unit } 已恢复通信。
cause_declared_out = { $resource } 已申报自 { $time } 起停运。
cause_delivery_limit = { $resource } 自 { $time } 起最多可出力 { $mw } MW。
cause_absorption_limit = { $resource } 自 { $time } 起最多可吸收 { $mw } MW。
cause_derated = { $resource } 出力不足，{ $until } 前按其功率的 { $percent }% 计。
cause_resource_added = { $resource } 已加入资源池。
cause_resource_changed = { $resource } 的参数已变更。
cause_resource_retired = { $resource } 已退出资源池。
cause_connection_changed = 并网点 { $connection } 已变更。
cause_forecast = { $id } 有了新的功率预测。
cause_level = { $resource } 在 { $time } 的电量为 { $mwh } MWh。
cause_starts_otherwise = 此前运行日的变化改变了 { $resource } 在当日开始时的状态。
cause_other_day = 其他运行日的变化改变了资源池当日的能力。
cause_outdated = { $proposal } 等待过久，已无法执行。
cause_clock = 资源池的时间曾经超前，现已回调。
more_causes = 另有至少 { $count } 项原因。

## Evidence

evidence_missing = 智能体 { $agent } 未提供策略所要求的证据。
evidence_differs = 证据与其声明不符：{ $text }。
evidence_falls_short = 证据显示该次运行的状态为 { $status }。{ $text }
evidence_incomplete = 证据未涵盖整个运行过程，缺少：{ $gaps }。

## The envelope gate

halt_holds_it = { $by } 已停止资源池，恢复前不会下发任何内容。
no_envelope = 没有授权范围涵盖{ $timescale ->
        [INTRADAY] 日内
       *[DAY_AHEAD] 日前
    }{ $kind ->
        [BID] 申报
       *[DISPATCH_PLAN] 调度计划
    }。
envelope_is_suspended = 授权范围 { $envelope } 已暂停。
envelope_lapsed = 授权范围 { $envelope } 已过有效期。
plan_outlasts_envelope = 计划执行至 { $end }，而授权范围 { $envelope } 仅有效至 { $until }。
past_max_total_mw = 最大总功率为 { $value } MW，授权范围 { $envelope } 允许 { $limit } MW。
past_max_energy_mwh = 当日电量为 { $value } MWh，授权范围 { $envelope } 允许 { $limit } MWh。
past_max_cost = 当日成本为 { $value }，授权范围 { $envelope } 允许 { $limit }。
past_price_deviation = 报价偏离预测 { $value }%，授权范围 { $envelope } 允许 { $limit }%。
no_forecast_to_bound = 授权范围 { $envelope } 按预测限定报价，但目前没有预测。
autonomy_takes_people = 只有人才能扩大自动执行的授权。
power_takes_quorum = 该变更扩大了权限，须经现有法定人数批准，目前尚未生效。只收回权限的变更会立即生效。

## Proposals

proposal_waits = { $proposal } 等待审批。
bidding_closes = 申报将在 { $minutes } 分钟后截止。
plan_due = { $minutes } 分钟后该计划开始与现行指令不同，届时继续等待将造成损失。
plan_overdue = 等待已开始造成损失：该计划自 { $minutes } 分钟前起与现行指令不同。
request_expires = 该申请将在 { $hours } 小时后过期。
proposal_rejected = 安全校核驳回了 { $proposal }。
proposal_expired = { $proposal } 无人审批，已过期。

## Units and the plant

day_short = { $date } 的计划比中标量少 { $mwh } MWh。
day_short_by_refusal = { $unit } 等 { $count } 个单元拒绝了指令，{ $date } 比中标量少 { $mwh } MWh。
unit_silent = { $unit } 尚未回应 { $date } 的指令。
unit_unreachable = { $date } 的指令无法送达 { $unit }：{ $text }
command_refused = { $unit } 拒绝了 { $date } 的指令：{ $text }
delivery_while_halted = { $unit } 上报 { $date } { $time } 出力 { $mw } MW，而当时资源池已停止。
delivery_while_unit_halted = { $unit } 上报 { $date } { $time } 出力 { $mw } MW，而当时该单元已停止。
delivery_against_command = { $unit } 上报 { $date } { $time } 出力 { $mw } MW，与 { $commanded } MW 的指令方向相反。
level_unmeasured = 计划假定 { $resource } 存有 { $mwh } MWh，但从未实测（共 { $count } 个）。请发送其 `stored_mwh`；若数值无误，可直接批准。
changed_within_interval = 计划在 { $time } 起的时段内改变 { $resource } 的出力，而它只能在时段之间改变。
delivery_off_setpoint = { $unit } 报告 { $date } { $time } 的出力为 { $mw } MW，而设定值为 { $commanded } MW。
resource_fault = { $resource } 发生故障，恢复前不再参与调度：{ $text }
unit_sends_nothing = { $unit } 自 { $time } 起没有读数。不再给它新任务，并按它最后接受的指令计算。
gateway_sends_nothing = 网关 { $gateway } 自 { $time } 起没有消息。其单元可能仍在按许可运行。
reading_dropped = { $resource } 的一个读数已丢弃：{ $text }
load_overloads_connection = { $date } { $from } 至 { $until }，资源池尽力调节后，{ $connection } 的负荷仍超出下网限值最多 { $mw } MW（共 { $count } 处）。
efficiency_unstated = { $resource } 等 { $count } 个储能未填写效率，按无损耗计划。请填写 `round_trip_efficiency`。
power_forecast_missing = { $resource } 等 { $count } 个光伏资源缺少出力依据，{ $date } 不参与申报。请发送 `power_forecast`，或填写 `latitude` 和 `longitude`，或用 `site_readings` 发送历史出力，然后重新申报。

## The timetable

bid_missing = { $date } 的申报已截止，但没有下发申报。
award_missing = { $date } 的中标结果逾期未到。
metering_missing = { $date } 的计量数据逾期未到。
settlement_missing = { $date } 已计量但未结算：电价或部分读数尚未收到。

## Prices and meters

price_outside = { $date } 的 { $market } 电价 { $price } 超出市场限价 { $least } 至 { $most }（共 { $count } 处）。已按原值采用，请核对来源和单位。
reading_missing = { $date } 没有总表读数，也缺少 { $resource } 等 { $count } 个已下令资源的读数。请补发读数，或发送资源池的 `metered_mw`。
site_rested = { $site } 等 { $count } 个站点的历史天数不足以计算基线，{ $date } 不予调用。请补发以往的 `site_readings`，或等待空闲日的读数。
site_unsettled = { $site } 等 { $count } 个站点在 { $date } 被调用，但历史天数不足以计算基线，当日结算未计入其读数。补发以往的 `site_readings` 或其 `metered_mw` 后将自动更正。
resource_oversized = { $date } { $resource } 的计量值为 { $mw } MW，而额定功率为 { $rating } MW。
pool_oversized = { $date } 资源池的计量值为 { $mw } MW，而额定功率为 { $rating } MW。
meters_apart = { $date } 总表与各资源读数之和相差 { $mwh } MWh。
reading_taken = 已按原值采用，请核对读数和单位。

## Findings

under_delivered = { $unit } 完成了指令的 { $percent }%。
reported_nothing = { $unit } 收到了指令，但没有上报。
commanded_too_little = 下发的指令比中标量少 { $mwh } MWh。
meter_and_reports_apart = 计量与单元上报相差 { $mwh } MWh。
forecast_missed = 预测误差为平均电价的 { $percent }%。

## Authority

pool_halted = { $by } 已停止资源池：{ $text }
pool_halted_without_reason = { $by } 已停止资源池，未说明原因。
unit_halted = { $by } 已停止单元 { $unit }：{ $text }
unit_halted_without_reason = { $by } 已停止单元 { $unit }，未说明原因。
people_decide = 授权范围 { $envelope } 已暂停，改由人工审批。
days_deviated = 已连续 { $count } 个复盘日偏差超过 { $percent }%。
validity_ended = 已过有效期。
fault_in_vppflow = vppflow 的内部故障中断了 { $input }。
permit_outlasts_envelope = 授权范围 { $envelope } 已不再涵盖 { $date } 的计划。当日已开始，指令将执行至日末。如需立即终止，请停止资源池。
quorum_lost = 审批需要 { $needed } 人，而资源池只有 { $left } 人。增加审批人或降低法定人数的变更，{ $days } 天内无人否决即生效。
change_without_quorum = { $proposal } 未达法定人数即扩大权限，可于 { $due } 起生效（剩余 { $days } 天）。
anyone_may_veto = 任一审批人均可驳回。
person_may_veto = 请通知 { $person }，其仍可驳回并停止资源池。
clock_ahead = 资源池时间为 { $time }，晚于服务器时间。若服务器时间正确，发送任一经人签名的输入即可校正。
consumer_behind = 消费者 { $consumer } 还有 { $count } 条 { $stream } 的消息未读，其中最早的即将移入归档。请启动其读取程序，或删除该消费者。
input_rejected = { $input } 被拒绝（{ $code }）：{ $text }

## Headlines of cards

no_prices_yet = 尚无历史电价，无法预测 { $date } 的电价。
prices_expected = 预计 { $date } 的电价在 { $peak_time } 达到最高 { $peak } { $currency }/MWh，在 { $low_time } 降至最低 { $low }。
day_deviated = { $date } 的计量偏离中标量 { $percent }%。
nothing_awarded = { $date } 没有中标。
reliability_moved = { $date } 复盘后，{ $resource } 的可靠性 { $before } → { $after }。
reliabilities_moved = { $date } 复盘后，{ $resource } 的可靠性 { $before } → { $after }，另有 { $count } 个资源发生变化。
nothing_waits = 没有待审批的提案。
one_waits = 1 项提案等待审批。
several_wait = { $count } 项提案等待审批。
nothing_is_released = { $by } 已停止资源池：不会下发任何内容。
envelopes_active = { $count } 个授权范围中有 { $active } 个生效。
