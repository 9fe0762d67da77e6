//! Why a request got no page, said in the caller's language with what to do next.

use std::fmt::Display;

use askama::Template;
use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use vppflow_domain::id::Token;

use crate::frame::Frame;
use crate::halts::Halter;
use crate::language::{Language, say};
use crate::sign_in;
use crate::visit::{Caller, LANGUAGE_COOKIE};

const LANGUAGE_SECONDS: u64 = 365 * 24 * 60 * 60;

#[derive(Clone, Debug)]
pub enum Trouble {
    SignIn,
    NotFound,
    /// The console will not do it, for this reason.
    Denied(String),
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

impl Trouble {
    pub fn fault(cause: impl Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::Fault
    }

    const fn status(&self) -> StatusCode {
        match self {
            Self::SignIn => StatusCode::UNAUTHORIZED,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Denied(_) => StatusCode::FORBIDDEN,
            Self::Rejected(_) => StatusCode::CONFLICT,
            Self::CutOff | Self::NoWorker | Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Undecided | Self::Unconfirmed(_) => StatusCode::GATEWAY_TIMEOUT,
            Self::Fault => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn title(&self, t: Language) -> &'static str {
        match self {
            Self::SignIn => t.pick("Sign in", "登录"),
            Self::NotFound => t.pick("Nothing is here", "页面不存在"),
            Self::CutOff => t.pick("Cut off from NATS", "与 NATS 的连接已中断"),
            Self::NoWorker => t.pick("No worker answers", "没有工作进程响应"),
            _ => t.pick("That did not work", "操作未成功"),
        }
    }

    fn advice(&self, t: Language) -> String {
        match self {
            Self::Denied(why) | Self::Rejected(why) | Self::Unconfirmed(why) => why.clone(),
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

impl From<vppflow_client::Error> for Trouble {
    fn from(error: vppflow_client::Error) -> Self {
        use vppflow_client::Error::*;
        match error {
            NoWorker | NoStreams => Self::NoWorker,
            NoResult { .. } => Self::Undecided,
            Unavailable(_) | NoJetStream => Self::CutOff,
            other => Self::fault(other),
        }
    }
}

/// A handler does not know how to say it. [`explain`] does, on the way out.
impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        (self.status(), axum::Extension(self)).into_response()
    }
}

#[derive(Template)]
#[template(path = "trouble.html")]
struct Page {
    t: Language,
    advice: String,
    is_passing: bool,
    has_no_worker: bool,
    /// The pools that the person can halt all the same.
    haltable: Vec<Token>,
}

/// Puts any trouble into words, and remembers a choice of language.
pub async fn explain(caller: Caller, request: Request, next: Next) -> Response {
    let is_read = request.method().is_safe();
    let mut response = next.run(request).await;
    if let Some(trouble) = response.extensions_mut().remove::<Trouble>() {
        response = if is_read {
            page(&caller, trouble).await
        } else {
            (trouble.status(), Json(json!({"message": trouble.advice(caller.t)}))).into_response()
        };
    }
    if caller.given("language").is_some()
        && let Ok(cookie) =
            caller.door.cookie(LANGUAGE_COOKIE, caller.t.tag(), LANGUAGE_SECONDS).parse()
    {
        response.headers_mut().append(SET_COOKIE, cookie);
    }
    response
}

async fn page(caller: &Caller, mut trouble: Trouble) -> Response {
    let t = caller.t;
    if let Trouble::SignIn = trouble {
        match sign_in::Page::new(caller).await {
            Ok(page) => {
                let frame = Frame::new(caller, trouble.title(t));
                return (trouble.status(), frame.around(&page)).into_response();
            }
            Err(other) => trouble = other,
        }
    }
    let is_passing = trouble.status() == StatusCode::SERVICE_UNAVAILABLE;
    let has_no_worker = matches!(trouble, Trouble::NoWorker);
    let haltable = match caller.identity().filter(|_| has_no_worker) {
        Some(who) => Halter::pools(&caller.app.pools, &who).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let page = Page { t, advice: trouble.advice(t), is_passing, has_no_worker, haltable };
    let frame = Frame::new(caller, trouble.title(t));
    (trouble.status(), if is_passing { frame.restless() } else { frame }.around(&page))
        .into_response()
}
