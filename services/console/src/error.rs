//! Why a request got no page, said in the caller's language with what to do next.

use std::fmt::Display;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::language::{Language, say};

#[derive(Clone, Debug)]
pub enum PageError {
    SignIn,
    NotFound,
    /// The console will not do it, for this reason.
    Denied(String),
    /// A form or a file is wrong, in this way.
    Invalid(String),
    TooLarge(String),
    /// The pipeline would not do it, for this reason.
    Rejected(String),
    CutOff,
    NoWorker,
    /// An input was published, or may have been, and has no result yet.
    Undecided,
    /// A halt was sent, and this says who has not confirmed it.
    Unconfirmed(String),
    Busy,
    /// The cause is in the log alone: it may name other people's pools.
    Fault,
}

impl PageError {
    pub fn fault(cause: impl Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::Fault
    }

    pub const fn status(&self) -> StatusCode {
        match self {
            Self::SignIn => StatusCode::UNAUTHORIZED,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Denied(_) => StatusCode::FORBIDDEN,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Rejected(_) => StatusCode::CONFLICT,
            Self::CutOff | Self::NoWorker | Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Undecided | Self::Unconfirmed(_) => StatusCode::GATEWAY_TIMEOUT,
            Self::Fault => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn title(&self, t: Language) -> &'static str {
        match self {
            Self::SignIn => t.pick("Sign in", "登录"),
            Self::NotFound => t.pick("Nothing is here", "页面不存在"),
            Self::CutOff => t.pick("Cut off from NATS", "与 NATS 的连接已中断"),
            Self::NoWorker => t.pick("No worker answers", "没有工作进程响应"),
            _ => t.pick("That did not work", "操作未成功"),
        }
    }

    pub fn advice(&self, t: Language) -> String {
        match self {
            Self::Denied(why)
            | Self::Invalid(why)
            | Self::TooLarge(why)
            | Self::Rejected(why)
            | Self::Unconfirmed(why) => why.clone(),
            Self::SignIn => say!(
                t,
                "Your session has ended. Reload the page, and sign in again.",
                "会话已结束。请刷新页面并重新登录。"
            ),
            Self::NotFound => say!(
                t,
                "The address may be mistyped, or it is in a pool that does not list you.",
                "地址可能有误，或者该资源池的人员名单中没有你。"
            ),
            Self::CutOff => say!(
                t,
                "Nothing can be shown or decided until the NATS server answers again, so check \
                 that it is running. Units keep to the commands that they already have. To stop \
                 them, run “vppflow local-stop” at their gateway's machine.",
                "NATS 服务器恢复前无法查看或审批，请检查它是否在运行。各单元继续执行已收到的指令。\
                 如需停止，请在网关所在的机器上运行“vppflow local-stop”。"
            ),
            Self::NoWorker => say!(
                t,
                "NATS is there, but no worker answered. Start one with “vppflow worker”. Units keep \
                 to the commands that they already have.",
                "NATS 正常，但没有工作进程响应。请运行“vppflow worker”。各单元继续执行已收到的指令。"
            ),
            Self::Undecided => say!(
                t,
                "No result came in time, but it may still take effect. Look at the pool before you \
                 send it again.",
                "未能及时收到结果，但操作仍可能生效。请先查看资源池的状态，再决定是否重发。"
            ),
            Self::Busy => say!(t, "Too many pages are open.", "打开的页面过多。"),
            Self::Fault => say!(
                t,
                "The console's log says why. Check that it is of the same release as the workers.",
                "原因见控制台日志。请确认控制台与工作进程的版本一致。"
            ),
        }
    }
}

impl From<vppflow_client::Error> for PageError {
    fn from(error: vppflow_client::Error) -> Self {
        use vppflow_client::Error::*;
        match error {
            NoWorker | NoStreams => Self::NoWorker,
            NoResult { .. } => Self::Undecided,
            Unavailable(_) | NoJetStream => Self::CutOff,
            error @ TooLarge { .. } => Self::TooLarge(error.to_string()),
            other => Self::fault(other),
        }
    }
}

/// A handler does not know how to say it. The error page does, on the way out.
impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        (self.status(), axum::Extension(self)).into_response()
    }
}
