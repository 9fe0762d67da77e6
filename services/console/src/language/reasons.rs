//! The pipeline's reasons in Chinese, by their codes.

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use vppflow_domain::reason::Reason;

static CHINESE: LazyLock<FluentBundle<FluentResource>> = LazyLock::new(|| {
    let messages =
        FluentResource::try_new(include_str!("zh.ftl").into()).expect("zh.ftl is Fluent");
    let mut bundle =
        FluentBundle::new_concurrent(vec!["zh-Hans".parse().expect("it is a language")]);
    // Its marks of direction would be copied along with an id.
    bundle.set_use_isolating(false);
    bundle.add_resource(messages).expect("zh.ftl has each code once");
    bundle
});

/// `None` unless there are some, and each is known: half a translation could mislead.
pub fn in_chinese(reasons: &[Reason]) -> Option<String> {
    let translate = |reason: &Reason| {
        let figures =
            FluentArgs::from_iter(reason.figures.iter().map(|(name, it)| (&**name, &**it)));
        let (pattern, mut errors) = (CHINESE.get_message(&reason.code)?.value()?, Vec::new());
        let sentence = CHINESE.format_pattern(pattern, Some(&figures), &mut errors).into_owned();
        errors.is_empty().then_some(sentence)
    };
    reasons.iter().map(translate).collect::<Option<String>>().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use vppflow_domain::reason::{self, SENTENCES};

    use super::*;

    #[test]
    fn sentences_keep_their_figures_and_names() {
        let reasons = [
            reason::proposal_waits("p-7"),
            reason::past_max_total_mw("7.000", "{ $limit }", "5.5"),
            reason::no_envelope("BID", "INTRADAY"),
        ];
        let chinese = "p-7 等待审批。最大总功率为 7.000 MW，授权范围 { $limit } 允许 5.5 MW。没有授权范围涵盖日内申报。";
        assert_eq!(in_chinese(&reasons).unwrap(), chinese);
    }

    #[test]
    fn a_text_with_an_unknown_code_is_left_whole() {
        let later = Reason { code: "raining".into(), figures: [].into() };
        assert_eq!(in_chinese(&[reason::proposal_waits("p-7"), later]), None);
    }

    #[test]
    fn every_reason_has_its_chinese() {
        for sentence in SENTENCES {
            let figures = sentence.figures.iter().map(|&name| (name.into(), "1".into())).collect();
            assert!(
                in_chinese(&[Reason { code: sentence.code.into(), figures }]).is_some(),
                "{sentence:?}"
            );
        }
    }
}
