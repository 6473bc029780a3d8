//! An operator who issues and revokes the tokens that the other clients use.

use anteroom_api::tokens::{IssueToken, RevokeToken};
use serde_json::{Value, json};

use super::caller;
use crate::{
    dice::{any, between, maybe, percent},
    model::text,
    network::{Token, ask},
    world::world,
};

const STRONG: [&str; 6] = [
    "queues/*:manage",
    "mailboxes/*:manage",
    "pools/*:manage",
    "schedules/*:manage",
    "documents/*:manage",
    "tokens:issue",
];
/// Allows nothing that any client does.
const WEAK: [&str; 1] = ["queues/elsewhere:put"];

pub async fn manage() {
    let world = world();
    let known = any(&world.notes.borrow().tokens);
    if let Some(token) = known.filter(|_| percent(35)) {
        ask::<RevokeToken>(&[&token.id], "", Value::Null).await;
        return;
    }
    let grants = if percent(85) { &STRONG[..] } else { &WEAK[..] };
    let wish = json!({"grants": grants, "expires_in": maybe(30, between(1..=8))});
    let token = ask::<IssueToken>(&[], "", wish).by(caller()).await;
    if let Some(secret) = token["token"].as_str() {
        world.notes.borrow_mut().tokens.push(Token { id: text(&token["id"]).to_owned(), secret: secret.to_owned() });
    }
}
