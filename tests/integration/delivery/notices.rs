//! `--notify`.

use serde_json::json;

use super::*;

fn hook(status: u16) -> (Server, String) {
    let server = Server::start(move |_| Response::new(status, ""));
    let url = format!("{}/hooks/secret-path", server.url);
    (server, url)
}

#[test]
fn each_shape_carries_the_verdict_and_the_thread_and_keeps_text_inert() {
    let (branch, (server, url)) = (Branch::new(), hook(204));
    branch.edit(&[(10, "discount = 100")]);
    let title = "<!channel> @everyone [x](https://evil.test) & more";
    for shape in ["json", "slack", "discord"] {
        let flags = [
            "--base",
            "main",
            "--notify",
            &url,
            "--notify-format",
            shape,
            "--notify-thread",
            "17.42&x",
        ];
        branch
            .review_with([with(critical("discount = 100"), json!({"title": title}))], &flags)
            .exits(1);
    }
    let [plain, slack, discord] = &server.received()[..] else { panic!("one notice a run") };
    assert_eq!(
        json!([plain.json["verdict"], plain.json["thread"], plain.json["findings"][0]["title"]]),
        json!(["reject", "17.42&x", title])
    );
    let text = slack.json["text"].as_str().unwrap();
    assert!(
        text.starts_with("prism: REJECT for feature") && text.contains("&lt;!channel&gt;"),
        "{text}"
    );
    assert!(!text.contains("https://") && !text.contains("@everyone"));
    assert_eq!(slack.json["thread_ts"], "17.42&x");

    assert_eq!(discord.path, "/hooks/secret-path?thread_id=17.42%26x");
    assert_eq!(discord.json["allowed_mentions"], json!({"parse": []}));
    assert_inert_markdown(discord.json["content"].as_str().unwrap());
}

#[test]
fn a_failed_notice_warns_and_leaves_the_verdict_alone() {
    let (project, (_server, url)) = (Project::new(), hook(500));
    project.write(CART, HARMLESS);
    for (url, why) in [(url.as_str(), "answered 500"), ("secret-path", "not an http")] {
        let run = project.review(&["--mode", "budget", "--notify", url]);
        run.exits(0).decides("approve").says("the notice was not delivered").says(why);
        assert!(!run.stderr.contains("secret-path"));
    }
}

#[test]
fn a_run_that_fails_sends_a_notice_and_one_that_waits_does_not() {
    let (project, (server, url)) = (Project::new(), hook(200));
    project.write(CART, HARMLESS);
    project.review(&["--mode", "budget", "--exchange", "../exchange", "--notify", &url]).exits(4);
    project.review(&["--base", "nowhere", "--notify", &url]).exits(2);
    let [notice] = &server.received()[..] else { panic!("one notice") };
    assert!(
        notice.json["verdict"].is_null()
            && notice.json["error"].as_str().unwrap().contains("nowhere")
    );
}
