//! The console's page for an alert.

use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;
use vppflow_connector::Error;
use vppflow_domain::event::AlertCode;
use vppflow_domain::reason;

use crate::Notice;

/// An alert whose link would be longer gets that of its pool's alerts.
const LINK_BYTES: usize = 500;
/// A key may hold what users wrote. With all else escaped, that cannot end the link or begin another.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The address under which people reach the console.
#[derive(Clone, Debug)]
pub struct PublicUrl(String);

impl FromStr for PublicUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let origin = url.and_then(|url| {
            Some(url.origin().ascii_serialization()).filter(|it| url.as_str() == format!("{it}/"))
        });
        origin.map(Self).ok_or_else(|| {
            let remedy = "Give one like https://console.example.com, with no path and no login.";
            Error::Settings(format!(
                "the setting `public_url` is not a console's address. {remedy}"
            ))
        })
    }
}

impl PublicUrl {
    pub(crate) fn link_to(&self, notice: &Notice) -> String {
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        let home = format!("{}/pools/{}", self.0, escaped(&notice.pool));
        let is_waiting = notice.code.parse() == Ok(AlertCode::ProposalSuspended);
        let link = match reason::waiting_proposal(&notice.reason_codes).filter(|_| is_waiting) {
            Some(proposal) => format!("{home}/proposals/{}", escaped(proposal)),
            None => format!("{home}/alerts?key={}", escaped(&notice.key)),
        };
        if link.len() <= LINK_BYTES { link } else { format!("{home}/alerts") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest::tests::notice;

    fn link(notice: &Notice) -> String {
        "https://ops.example:8443/".parse::<PublicUrl>().unwrap().link_to(notice)
    }

    #[test]
    fn a_waiting_proposal_links_to_itself_and_any_other_alert_to_its_key() {
        let waiting = Notice {
            code: "proposal_suspended".into(),
            reason_codes: vec![reason::proposal_waits("plan-9")],
            ..notice("info", "p/proposal_suspended/plan-7")
        };
        assert_eq!(link(&waiting), "https://ops.example:8443/pools/p/proposals/plan-9");
        assert_eq!(
            link(&notice("info", "p/a_b/) http://x.y&z")),
            "https://ops.example:8443/pools/p/alerts?key=p%2Fa_b%2F%29%20http%3A%2F%2Fx%2Ey%26z"
        );
        assert_eq!(
            link(&notice("info", &"储".repeat(128))),
            "https://ops.example:8443/pools/p/alerts"
        );
    }

    #[test]
    fn an_address_has_no_path_and_no_login() {
        for text in
            ["ops.example", "https://ops.example/vpp", "https://a:HUSH@ops.example", "ftp://a"]
        {
            let error = text.parse::<PublicUrl>().unwrap_err().to_string();
            assert!(error.contains("public_url") && !error.contains("HUSH"), "{error}");
        }
    }
}
