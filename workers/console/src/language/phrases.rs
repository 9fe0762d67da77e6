//! The pipeline's sentences in Chinese. They are in the journal for ever, and name more than their
//! codes do, so they are matched as they stand. What does not match stays in English.

/// `{}` stands for one word, which the Chinese names by its position.
#[rustfmt::skip]
const PHRASES: &[(&str, &str)] = &[
    // Why a proposal waits
    ("The plan is {} MWh short of the award, and the policy tolerates {} MWh.", "计划比中标量少 {0} MWh，策略允许 {1} MWh。"),
    ("From {} to {} (intervals {} to {}) power runs out, for {} MWh.", "{0} 至 {1} 功率不足，缺口 {4} MWh。"),
    ("From {} to {} (intervals {} to {}) the stores are too empty or too full, for {} MWh.", "{0} 至 {1} 储能电量过低或过满，缺口 {4} MWh。"),
    ("From {} to {} (intervals {} to {}) the award is finer than a kW, for {} MWh.", "{0} 至 {1} 中标量的精度小于 1 kW，缺口 {4} MWh。"),
    ("From {} to {} (intervals {} to {}) the time has passed, for {} MWh.", "{0} 至 {1} 时段已过，缺口 {4} MWh。"),
    ("The optimiser did not converge: the plan is safe, but may be far from the best.", "优化未收敛：计划是安全的，但可能远非最优。"),
    ("The award names the bid {}, but the day's released bid is {}.", "中标结果指向申报 {0}，而当日已下发的申报是 {1}。"),
    ("The award names the bid {}, but no bid was released for {}.", "中标结果指向申报 {0}，但 {1} 没有已下发的申报。"),
    ("No bid was released for {}, and yet there is an award.", "{0} 没有已下发的申报，却收到了中标结果。"),
    ("At {} (interval {}) the award is {} MWh, and the bid only {} MWh.", "{0} 的中标量为 {2} MWh，而申报量只有 {3} MWh。"),
    ("The largest total is {} MW, and the envelope {} allows {} MW.", "最大总功率为 {0} MW，授权范围 {1} 允许 {2} MW。"),
    ("The day's energy is {} MWh, and the envelope {} allows {} MWh.", "当日电量为 {0} MWh，授权范围 {1} 允许 {2} MWh。"),
    ("The day's cost is {}, and the envelope {} allows {}.", "当日成本为 {0}，授权范围 {1} 允许 {2}。"),
    ("The plan runs until {}, and the envelope {} only until {}.", "计划执行至 {0}，而授权范围 {1} 仅有效至 {2}。"),
    ("Prices stray from the forecast by {}%, and the envelope {} allows {}%.", "报价偏离预测 {0}%，授权范围 {1} 允许 {2}%。"),
    ("The envelope {} bounds prices by a forecast, and there is none.", "授权范围 {0} 按预测限定报价，但目前没有预测。"),
    ("No envelope covers a BID for DAY_AHEAD.", "没有授权范围涵盖日前申报。"),
    ("No envelope covers a DISPATCH_PLAN for DAY_AHEAD.", "没有授权范围涵盖日前调度计划。"),
    ("No envelope covers a DISPATCH_PLAN for INTRADAY.", "没有授权范围涵盖日内调度计划。"),
    ("The envelope {} is suspended.", "授权范围 {0} 已暂停。"),
    ("The envelope {} is past its valid_until.", "授权范围 {0} 已过有效期。"),
    ("Only people can give an envelope more autonomy.", "只有人才能扩大自动执行的授权。"),
    ("{} halted the pool, and nothing is released until it resumes.", "{0} 已停止资源池，恢复前不会下发任何内容。"),
    ("The agent {} gave no evidence, and the policy requires it.", "智能体 {0} 未提供策略所要求的证据。"),
    // Findings
    ("{} delivered {}% of what it was commanded.", "{0} 完成了指令的 {1}%。"),
    ("{} was commanded and reported nothing.", "{0} 收到了指令，但没有上报。"),
    ("What was commanded fell {} MWh short of the award.", "下发的指令比中标量少 {0} MWh。"),
    ("The meter and the units' reports are {} MWh apart.", "计量与单元上报相差 {0} MWh。"),
    ("The forecast missed by {}% of the mean price.", "预测误差为平均电价的 {0}%。"),
    // Cards
    ("Day-ahead situation", "日前态势"),
    ("D+1 review", "D+1 复盘"),
    ("Open cases", "待办事项"),
    ("Autonomy", "自动执行授权"),
    ("Peak price (p50)", "最高电价（p50）"),
    ("Peak price, low case (p10)", "最高电价，低情景（p10）"),
    ("Peak price, high case (p90)", "最高电价，高情景（p90）"),
    ("Lowest price (p50)", "最低电价（p50）"),
    ("Deviation, %", "偏差率（%）"),
    ("Finding", "发现"),
    ("No prices are known yet from which to forecast {}.", "尚无历史电价，无法预测 {0} 的电价。"),
    ("On {} prices should peak at {} {}/MWh at {}, and bottom out at {} at {}.", "预计 {0} 的电价在 {3} 达到最高 {1} {2}/MWh，在 {5} 降至最低 {4}。"),
    ("{} deviated from its award by {}%.", "{0} 的计量偏离中标量 {1}%。"),
    ("Nothing was awarded for {}.", "{0} 没有中标。"),
    ("Reliability {} → {} for {} after {}, and {} more moved.", "{3} 复盘后，{2} 的可靠性 {0} → {1}，另有 {4} 个资源发生变化。"),
    ("Reliability {} → {} for {} after {}.", "{3} 复盘后，{2} 的可靠性 {0} → {1}。"),
    ("Nothing waits for a person.", "没有待审批的提案。"),
    ("{} proposal waits for a person.", "{0} 项提案等待审批。"),
    ("{} proposals wait for a person.", "{0} 项提案等待审批。"),
    ("{} halted the pool: nothing is released.", "{0} 已停止资源池：不会下发任何内容。"),
    ("{} of {} envelopes are active.", "{1} 个授权范围中有 {0} 个生效。"),
    // Alerts
    ("{} waits for a person.", "{0} 等待审批。"),
    ("The safety chain rejected {}.", "安全校核驳回了 {0}。"),
    ("{} was approved, but can no longer be carried out.", "{0} 已获批准，但已无法执行。"),
    ("{} expired before anyone decided it.", "{0} 无人审批，已过期。"),
    ("The plan for {} is {} MWh short of the award.", "{0} 的计划比中标量少 {1} MWh。"),
    ("{} was left out of {}.", "{0} 未被纳入 {1}。"),
    ("{} is {} MWh short of the award, since {} refused its work ({} such in all).", "{2} 等 {3} 个单元拒绝了指令，{0} 比中标量少 {1} MWh。"),
    ("{} has not answered its command for {}.", "{0} 尚未回应 {1} 的指令。"),
    ("Bidding for {} has closed, and no bid was released.", "{0} 的申报已截止，但没有下发申报。"),
    ("The award for {} is due, and has not come.", "{0} 的中标结果逾期未到。"),
    ("The meter readings for {} are due, and have not come.", "{0} 的计量数据逾期未到。"),
    ("The envelope {} is suspended, so people decide in its place.", "授权范围 {0} 已暂停，改由人工审批。"),
    ("Reviewed days in a row that deviated by over {}%: {}.", "已连续 {1} 个复盘日偏差超过 {0}%。"),
    ("A fault in vppflow stopped {}.", "vppflow 的内部故障中断了 {0}。"),
];

/// `None` unless every sentence is known: half a translation could mislead.
pub fn translate(mut english: &str) -> Option<String> {
    let mut chinese = String::new();
    while !english.is_empty() {
        let (words, rest, form) = PHRASES.iter().find_map(|(pattern, form)| {
            matching(pattern, english).map(|(words, rest)| (words, rest, form))
        })?;
        // Every other piece is a position. So braces in a user's word are never read as one.
        for (at, piece) in form.split(['{', '}']).enumerate() {
            chinese +=
                if at % 2 == 0 { piece } else { *words.get(piece.parse::<usize>().ok()?)? };
        }
        english = rest.trim_start();
    }
    Some(chinese)
}

/// The words that fill the pattern at the start of the text, and the text after it.
fn matching<'a>(pattern: &str, text: &'a str) -> Option<(Vec<&'a str>, &'a str)> {
    let mut pieces = pattern.split("{}");
    let (mut words, mut rest) = (Vec::new(), text.strip_prefix(pieces.next()?)?);
    for piece in pieces {
        // The longest that fits, since a full stop may also be a decimal point.
        let longest = rest.find(' ').unwrap_or(rest.len());
        let is_end = |&end: &usize| rest.get(end..).is_some_and(|after| after.starts_with(piece));
        let end = (1..=longest).rev().find(is_end)?;
        words.push(&rest[..end]);
        rest = &rest[end + piece.len()..];
    }
    (rest.is_empty() || rest.starts_with(' ')).then_some((words, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_keep_their_figures_and_names() {
        let english = "p-7 waits for a person. The largest total is 7.000 MW, and the envelope \
                       {2}.一 allows 5.5 MW.";
        let chinese = "p-7 等待审批。最大总功率为 7.000 MW，授权范围 {2}.一 允许 5.5 MW。";
        assert_eq!(translate(english).unwrap(), chinese);
    }

    #[test]
    fn a_text_with_an_unknown_sentence_is_left_whole() {
        assert_eq!(translate("p-7 waits for a person. It is raining."), None);
        assert_eq!(translate("Findings"), None);
    }

    #[test]
    fn every_phrase_can_be_reached_and_filled() {
        for (pattern, _) in PHRASES {
            assert!(translate(&pattern.replace("{}", "1.5")).is_some(), "{pattern}");
        }
    }
}
