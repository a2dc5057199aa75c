//! Notifications, to services that stand on loopback.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::gate::marker::{Direct, assert_has, assert_state, finish, marker_user, plan};
use crate::gate::project::{PLAN_PATH, tick_all, tool};
use crate::support::*;

const SECRET: &str = "kept-out-of-every-file";

fn settings_for(chat: &Chat, channels: &[&str]) -> String {
    let url = chat.url();
    let table = |channel: &&str| match *channel {
        "telegram" => format!("[notify.telegram]\nbot_token = '12:{SECRET}'\nchat_id = -34\napi_base = '{url}'\n"),
        _ => format!("[notify.{channel}]\nwebhook_url = '{url}/{channel}/{SECRET}'\n"),
    };
    channels.iter().map(table).collect()
}

fn turn_on(user: &User, chat: &Chat, channels: &[&str]) {
    write(user.codex_home.join("omo.toml"), settings_for(chat, channels));
}

fn deliveries(user: &User) -> Vec<Value> {
    user.omo(&["notify", "log", "--json"]).ok().json()["deliveries"].as_array().unwrap().clone()
}

#[track_caller]
fn wait_for_deliveries(user: &User, count: usize) -> Vec<Value> {
    wait_for("the log", PATIENCE, || Some(deliveries(user)).filter(|found| found.len() >= count))
}

fn body_for(posted: &[Posted], part_of_target: &str) -> Value {
    posted.iter().find(|post| post.target.contains(part_of_target)).unwrap().body.clone()
}

fn slack_texts(chat: &Chat) -> Vec<String> {
    chat.posted().iter().map(|post| post.body["text"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_secret_only_in_settings(user: &User) {
    let ran = user.sh(&format!("grep -rlsF {SECRET} \"$HOME\""));
    assert_eq!(ran.stdout.trim(), user.codex_home.join("omo.toml").to_str().unwrap());
}

#[test]
fn a_whole_run_sends_one_message_to_each_channel() {
    let (user, chat) = (marker_user(), Chat::start([]));
    turn_on(&user, &chat, &["discord", "slack", "telegram"]);
    user.model.script([tick_all(), say("Done."), finish(), say("Done now.")]);
    user.exec("$start-work").ok();

    assert!(wait_for_deliveries(&user, 3).iter().all(|delivery| delivery["failure"].is_null()));
    let mut targets: Vec<_> = chat.posted().into_iter().map(|post| post.target.replace(SECRET, "S")).collect();
    targets.sort();
    assert_eq!(targets, ["/bot12:S/sendMessage", "/discord/S?wait=true", "/slack/S"]);
    for post in chat.posted() {
        assert_has(&post.body.to_string(), &["omo: quoting in project is complete", "1 of 1"]);
    }
    assert_eq!(user.doctor_check("notify")["status"], "ok");
    assert_secret_only_in_settings(&user);
}

#[test]
fn a_stalled_service_holds_no_hook_and_the_environment_alone_turns_it_on() {
    let (mut user, chat) = (marker_user(), Chat::start([Reaction::Stall]));
    user.set_env("OMO_SLACK_WEBHOOK_URL", format!("{}/slack/{SECRET}", chat.url()));
    user.model.script([tool("run_end", json!({"ending": "needs_decision", "reason": "Which colour?"}))]);
    user.exec("$start-work").ok();
    chat.wait_for(1);
    assert_has(&slack_texts(&chat)[0], &["needs your decision", "Which colour?", "1. Make the marker"]);

    user.model.script([finish()]);
    user.resume("red").ok();
    assert_state(&user, "complete");
    let log = wait_for_deliveries(&user, 2);
    let failure = log.iter().find_map(|delivery| delivery["failure"].as_str()).unwrap();
    assert!(failure.contains("gave no answer") && !failure.contains(SECRET), "{failure}");
    assert_eq!(chat.posted().len(), 2, "a message that may have arrived is not sent again");
}

#[test]
fn the_stop_hook_answers_while_the_service_is_still_silent() {
    let (user, chat) = (marker_user(), Chat::start([Reaction::Stall]));
    turn_on(&user, &chat, &["discord"]);
    user.model.script([finish(), say("Done.")]);
    user.exec("$start-work").ok();
    assert_state(&user, "complete");
    chat.wait_for(1);
    assert_eq!(deliveries(&user).len(), 0, "Codex has exited, and the sender still waits");

    drop(chat);
    wait_for_deliveries(&user, 1);
    let check = user.doctor_check("notify");
    assert_eq!((&check["status"], &check["hint"]), (&json!("degraded"), &json!("omo notify test")));
    assert_secret_only_in_settings(&user);
}

#[test]
fn task_text_stays_text() {
    let (user, chat) = (marker_user(), Chat::start([]));
    turn_on(&user, &chat, &["discord", "slack", "telegram"]);
    let title = "@everyone <!channel> @name /start *a* & 🙂";
    user.write(PLAN_PATH, plan("false").replace("Make the marker", title));
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    omo.call(
        "run_end",
        json!({"ending": "blocked", "reason": format!("``` \u{202e}\u{1b}[31m {SECRET} {}", "&".repeat(900))}),
    );

    let posted = chat.wait_for(3);
    for text in posted.iter().map(|post| post.body.to_string()) {
        assert!(![SECRET, "\\u001b", "\u{202e}"].iter().any(|part| text.contains(part)), "{text}");
    }
    let discord = body_for(&posted, "discord");
    let content = discord["content"].as_str().unwrap();
    assert!(content.starts_with("```\n") && content.ends_with("\n```") && content.matches("```").count() == 2);
    assert_eq!((&discord["allowed_mentions"], &discord["flags"]), (&json!({"parse": []}), &json!(4)));
    assert!(posted.iter().all(|it| it.user_agent.starts_with("DiscordBot (") == it.target.contains("discord")));

    let slack = body_for(&posted, "slack");
    let block = &slack["blocks"][0]["text"];
    assert!(block["type"] == "plain_text" && block["text"].as_str().unwrap().chars().count() <= 3000);
    assert!(slack["mrkdwn"] == false && slack["unfurl_links"] == false && !slack.to_string().contains('<'));

    let telegram = body_for(&posted, "sendMessage");
    let text = telegram["text"].as_str().unwrap();
    assert_has(text, &[title]);
    assert_eq!(telegram["entities"], json!([{"type": "pre", "offset": 0, "length": text.encode_utf16().count()}]));
    assert!(telegram["chat_id"] == "-34" && telegram["link_preview_options"]["is_disabled"] == true);
    wait_for_deliveries(&user, 3);
}

#[test]
fn a_checks_output_is_not_sent() {
    let (user, chat) = (marker_user(), Chat::start([]));
    turn_on(&user, &chat, &["slack"]);
    user.write(PLAN_PATH, plan("cat output; false"));
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    user.write("output", "listen EPERM with hunter2\n");
    omo.call("task_verify", json!({"task": "1"}));
    assert_has(assert_state(&user, "needs_decision")["reason"].as_str().unwrap(), &["hunter2"]);
    wait_for_deliveries(&user, 1);

    omo.prompt("continue");
    user.write("output", "the password is hunter2\n");
    omo.call("task_verify", json!({"task": "1"}));
    omo.call("run_end", json!({"ending": "blocked", "reason": "It prints: the password is hunter2"}));
    wait_for_deliveries(&user, 2);
    let texts = slack_texts(&chat).join("\n");
    assert_has(&texts, &["the sandbox refused", "It prints: [output]"]);
    assert!(!texts.contains("hunter2"), "{texts}");
}

#[test]
fn the_servers_own_variables_do_not_reach_a_check() {
    let (mut user, chat) = (marker_user(), Chat::start([]));
    user.set_env("OMO_SLACK_WEBHOOK_URL", chat.url());
    user.write(PLAN_PATH, plan("test -z \"$OMO_SLACK_WEBHOOK_URL$HTTPS_PROXY\"").replace("[ ]", "[x]"));
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    omo.stop();
    assert_state(&user, "complete");
    assert!(wait_for_deliveries(&user, 1)[0]["failure"].is_null());
}

#[test]
fn a_pause_a_cancel_and_verify_send_nothing() {
    let (user, chat) = (marker_user(), Chat::start([]));
    turn_on(&user, &chat, &["slack"]);
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    omo.hook("Interrupt", json!({}));
    assert_state(&user, "paused");
    user.omo(&["cancel"]).ok();
    user.omo(&["verify", "quoting"]).failed();
    user.write("marker", "");
    user.omo(&["verify", "quoting"]).ok();
    assert!(!user.layout().data().join("notify").exists());
}

#[test]
fn neither_a_project_nor_another_tools_variable_turns_it_on() {
    let (mut user, chat) = (marker_user(), Chat::start([]));
    user.write(".codex/omo.toml", settings_for(&chat, &["slack", "telegram"]));
    user.set_env("OMX_DISCORD_WEBHOOK_URL", chat.url());
    user.model.script([finish()]);
    user.exec("$start-work").ok();
    assert_state(&user, "complete");
    assert!(!user.layout().data().join("notify").exists());
    assert_has(&user.doctor_check("settings").to_string(), &["a project cannot set up notifications"]);
    user.omo(&["notify", "test"]).failed().says("notifications are off").says("OMO_SLACK_WEBHOOK_URL");

    // Nor can a project steer the user's own token elsewhere.
    let own = Chat::start([]);
    turn_on(&user, &own, &["telegram"]);
    user.omo(&["notify", "test"]).ok();
    assert_eq!((own.posted().len(), chat.posted().len()), (1, 0));
}

#[test]
fn the_models_shell_cannot_send() {
    let (user, chat) = (marker_user(), Chat::start([]));
    turn_on(&user, &chat, &["slack"]);
    user.model.script([shell(format!("'{}' notify test", user.binary().display())), say("No.")]);
    user.exec("test the notifications").ok();
    assert_has(&user.model.last_request().last_tool_output(), &["outside Codex's sandbox"]);
    user.write("notice.json", r#"{"format": 1, "text": "mine"}"#);
    user.omo(&["notify", "send", user.project.join("notice").to_str().unwrap()]).failed().says("no such notice");
    assert_eq!(chat.posted().len(), 0);
}

#[test]
fn a_rate_limit_is_waited_out_within_bounds() {
    let user = User::new();
    let limited = |seconds: u32| Reaction::answer(429, &format!("Retry-After: {seconds}"), "rate_limited");
    let chat = Chat::start([limited(3)]);
    turn_on(&user, &chat, &["slack"]);
    user.omo(&["notify", "test"]).ok().says("sent");
    let posted = chat.posted();
    assert!(posted.len() == 2 && posted[1].at - posted[0].at >= Duration::from_secs(3));

    let chat = Chat::start([0, 0, 0, 900].map(limited));
    turn_on(&user, &chat, &["slack"]);
    user.omo(&["notify", "test"]).failed().says("429");
    assert_eq!(chat.posted().len(), 3);
    for _ in 0..2 {
        user.omo(&["notify", "test"]).failed().says("limits this sender for");
        assert_eq!(chat.posted().len(), 4);
    }
}

#[test]
fn processes_share_one_pace() {
    let (user, chat) = (User::new(), Chat::start([]));
    turn_on(&user, &chat, &["slack"]);
    thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| user.omo(&["notify", "test", "Slack"]).ok()))));
    let posted = chat.posted();
    assert!(posted.len() == 3 && posted.windows(2).all(|pair| pair[1].at - pair[0].at >= Duration::from_secs(1)));
}

#[test]
fn a_failed_test_gives_cause_and_remedy_and_no_secret() {
    let (user, elsewhere) = (User::new(), Chat::start([]));
    let (moved, echo) = (format!("Location: {}", elsewhere.url()), format!("no route /slack/{SECRET}"));
    for (channel, status, header, body, parts) in [
        ("discord", 404, "", r#"{"message":"Unknown Webhook"}"#, ["Unknown Webhook", "OMO_DISCORD_WEBHOOK_URL"]),
        ("discord", 200, "", "<html>Sign in</html>", ["not how discord confirms", "webhook_url"]),
        ("slack", 404, "", &echo, ["no route /slack/[secret]", "revoked"]),
        ("slack", 307, &moved, "", ["307", "no redirect"]),
        ("telegram", 400, "", r#"{"ok":false,"description":"chat not found"}"#, ["chat not found", "/start"]),
    ] {
        let chat = Chat::start([Reaction::answer(status, header, body)]);
        turn_on(&user, &chat, &[channel]);
        let report = user.omo(&["notify", "test", channel, "--json"]).failed().json();
        assert_has(report["deliveries"][0]["failure"].as_str().unwrap(), &parts);
        assert_eq!((chat.posted().len(), elsewhere.posted().len()), (1, 0));
    }
    user.omo(&["notify", "test", "slack"]).failed().says("not set up").says("notify.slack.webhook_url");
    user.omo(&["notify", "test", "irc"]).failed().says("discord, slack, telegram");

    let hangs_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("https://{}", hangs_up.local_addr().unwrap());
    thread::spawn(move || hangs_up.incoming().for_each(drop));
    write(user.codex_home.join("omo.toml"), format!("notify.slack.webhook_url = '{server}/{SECRET}'"));
    let ran = user.omo(&["notify", "test"]).failed().says(&format!("cannot reach {server}:"));
    assert!(!format!("{ran}{}", user.omo(&["doctor", "--json"])).contains(SECRET));
    assert_secret_only_in_settings(&user);
}

#[test]
fn codex_passes_every_variable_to_the_server() {
    let manifest = read(tools::repository().join("plugin/.mcp.json"));
    for (name, _) in omo_settings::notify::VARIABLES {
        assert!(manifest.contains(&format!("\"{name}\"")), "{name}");
    }
}

#[test]
fn a_team_tells_of_each_ending_once() {
    let (user, chat) = (User::new(), Chat::start([]));
    turn_on(&user, &chat, &["slack"]);
    user.write(PLAN_PATH, "## Todos\n- [ ] 1. Mark\n  Verify: `test -f marker`\n");
    user.omo(&["team", "quoting", "--attempts", "1"]).failed();
    wait_for_deliveries(&user, 1);
    user.model.script([shell("touch marker")]);
    user.omo(&["team", "resume"]).ok();
    wait_for_deliveries(&user, 2);
    let texts = slack_texts(&chat);
    assert!(texts.len() == 2 && texts[0].contains("is blocked") && texts[1].contains("is complete"), "{texts:?}");
}
