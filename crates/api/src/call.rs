//! How a route is declared.

use std::fmt::Display;

use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Code, Problem};

/// One route, with the types that travel on it. A value of the type is one request.
pub trait Call: Sized + Send + Sync + 'static {
    /// The type's name, which is the OpenAPI document's `operationId`.
    const NAME: &'static str;
    /// The declaration's doc comment.
    const DOC: &'static str;
    const METHOD: Method;
    /// The path, with each parameter as `{name}`.
    const PATH: &'static str;
    const SUCCESS: Success;
    const LANE: Lane;

    type Query: Serialize + DeserializeOwned + JsonSchema + Send;
    type Body: Serialize + DeserializeOwned + JsonSchema + Send;
    type Answer: Serialize + DeserializeOwned + JsonSchema + Send + 'static;

    /// Builds the call from its decoded path parameters, in path order, and its other parts.
    fn assemble(params: &[&str], query: Self::Query, body: Self::Body) -> Result<Self, Problem>;
    /// The path parameters as text, in path order.
    fn params(&self) -> Vec<(&'static str, String)>;
    /// Their schemas, in the same order.
    fn param_schemas(generator: &mut SchemaGenerator) -> Vec<(&'static str, Schema)>;
    fn query(&self) -> Option<&Self::Query>;
    fn body(&self) -> Option<&Self::Body>;

    /// The path and query string of this request.
    fn target(&self) -> String {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
        let mut target = Self::PATH.to_owned();
        for (name, value) in self.params() {
            target = target.replace(&format!("{{{name}}}"), &utf8_percent_encode(&value, RESERVED).to_string());
        }
        let query = self.query().map(|query| serde_urlencoded::to_string(query).expect("queries are flat"));
        match query {
            Some(query) if !query.is_empty() => format!("{target}?{query}"),
            _ => target,
        }
    }
}

/// What a call's success means, which decides its status codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Success {
    /// 200.
    Answers,
    /// 201, or 200 where an existing object is kept. Takes an `Idempotency-Key`.
    Creates,
    /// 201, with a secret that is shown once and so cannot be repeated under a key.
    Issues,
    /// 201 the first time, then 200.
    Sets,
    /// 202: the work goes on in the background.
    Starts,
}

/// A token's calls take their turns in each lane apart, so that an overloaded server holds up nothing that it accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The only lane that refuses calls. The default of those that create.
    NewWork,
    /// Signs of life, which must not come late.
    Heartbeats,
    /// The default of a GET.
    Reads,
    /// Claims, acknowledgements, settings and whatever else moves accepted work along.
    Progress,
}

impl Lane {
    pub const COUNT: usize = 4;
}

/// A value that can stand in a path.
pub trait Param: std::str::FromStr<Err = String> + Display + JsonSchema {
    /// What a malformed value means to the caller.
    const REFUSAL: Code = Code::Invalid;

    fn from_path(name: &str, text: &str) -> Result<Self, Problem> {
        text.parse().map_err(|why: String| Problem::new(Self::REFUSAL, why).at(name))
    }
}

/// No parameters, or an empty body or answer.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an empty object")]
pub struct Nothing {}

/// A list of call types, as nested pairs. Code that needs more of a call than [`Call`] gives, as the router does,
/// walks the same pairs with a trait of its own.
pub(crate) trait CallList {
    fn each(visitor: &mut impl EachCall);
}

/// Something to do for each call of a [`CallList`].
pub(crate) trait EachCall {
    fn call<C: Call>(&mut self);
}

impl CallList for () {
    fn each(_: &mut impl EachCall) {}
}

impl<C: Call> CallList for (C,) {
    fn each(visitor: &mut impl EachCall) {
        visitor.call::<C>();
    }
}

impl<A: CallList, B: CallList> CallList for (A, B) {
    fn each(visitor: &mut impl EachCall) {
        A::each(visitor);
        B::each(visitor);
    }
}

/// Declares a module's calls, and `Calls`, the list of them.
macro_rules! calls {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident: $method:ident $path:literal ($($param:ident: $param_type:ty),*)
            $(query($query:ty))? $(body($body:ty))? => $success:ident $answer:ty $(, lane($lane:ident))?;
    )+) => {
        /// The calls of this module, as nested pairs of types.
        pub type Calls = $crate::call::calls!(@list $($name)+);
        $(
            $(#[doc = $doc])+
            #[derive(Clone, Debug)]
            pub struct $name {
                $(pub $param: $param_type,)*
                $(pub query: $query,)?
                $(pub body: $body,)?
            }

            // Which arguments are used depends on the parts that the call declares.
            #[allow(unused_variables, unused_mut)]
            impl $crate::Call for $name {
                const NAME: &'static str = stringify!($name);
                const DOC: &'static str = concat!($($doc, "\n"),+);
                const METHOD: http::Method = http::Method::$method;
                const PATH: &'static str = $path;
                const SUCCESS: $crate::Success = $crate::Success::$success;
                const LANE: $crate::Lane = $crate::call::calls!(@lane $method $success $($lane)?);

                type Query = $crate::call::calls!(@or_nothing $($query)?);
                type Body = $crate::call::calls!(@or_nothing $($body)?);
                type Answer = $answer;

                fn assemble(params: &[&str], query: Self::Query, body: Self::Body) -> Result<Self, $crate::Problem> {
                    let mut params = params.iter();
                    Ok(Self {
                        $($param: $crate::Param::from_path(stringify!($param), params.next().unwrap_or(&""))?,)*
                        $(query: std::convert::identity::<$query>(query),)?
                        $(body: std::convert::identity::<$body>(body),)?
                    })
                }

                fn params(&self) -> Vec<(&'static str, String)> {
                    vec![$((stringify!($param), self.$param.to_string())),*]
                }

                fn param_schemas(generator: &mut schemars::SchemaGenerator) -> Vec<(&'static str, schemars::Schema)> {
                    vec![$((stringify!($param), generator.subschema_for::<$param_type>())),*]
                }

                fn query(&self) -> Option<&Self::Query> {
                    None $(.or(Some::<&$query>(&self.query)))?
                }

                fn body(&self) -> Option<&Self::Body> {
                    None $(.or(Some::<&$body>(&self.body)))?
                }
            }
        )+
    };
    (@lane $method:ident $success:ident $given:ident) => { $crate::Lane::$given };
    (@lane $method:ident Creates) => { $crate::Lane::NewWork };
    (@lane GET $success:ident) => { $crate::Lane::Reads };
    (@lane $method:ident $success:ident) => { $crate::Lane::Progress };
    (@or_nothing) => { $crate::Nothing };
    (@or_nothing $given:ty) => { $given };
    (@list) => { () };
    (@list $first:ident $($rest:ident)*) => { (($first,), $crate::call::calls!(@list $($rest)*)) };
}
pub(crate) use calls;
