//! What hosted registries do and the one in `tests/interop/registry` does not, and what none should.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::*;

fn manifest(media_type: &str, size: usize) -> Value {
    let digest = format!("sha256:{}", sha256(&GUEST.build()));
    json!({"schemaVersion": 2, "layers": [{"mediaType": media_type, "digest": digest, "size": size}]})
}

fn host(server: &Server) -> &str {
    server.url.trim_start_matches("http://")
}

/// A registry that wants a token, its token service, and the other host that has its blobs.
fn hosted(login: impl Fn(&Received) -> bool + Send + Sync + 'static) -> (Server, Server, Server) {
    let blobs = Server::start(|_| Response::new(200, GUEST.build()));
    let tokens = Server::start(move |request| match login(request) {
        true => Response::json(200, &json!({"access_token": "pass"})),
        false => Response::new(401, ""),
    });
    let (blob, realm) = (format!("{}/blob", blobs.url), tokens.url.clone());
    let registry = Server::start(move |request| match request.headers.get("authorization") {
        Some(token) if token == "Bearer pass" && request.path.contains("/blobs/") => {
            Response::new(307, "").header("location", &blob)
        }
        Some(token) if token == "Bearer pass" => {
            Response::json(200, &manifest("application/wasm", 1))
        }
        _ => Response::new(401, "")
            .header("www-authenticate", &format!(r#"Bearer realm="{realm}/token",service="hub""#)),
    });
    (registry, tokens, blobs)
}

fn docker_config(project: &Project, config: Value) {
    fs::create_dir_all(project.home.join(".docker")).unwrap();
    fs::write(project.home.join(".docker/config.json"), format!("\u{feff}{config}")).unwrap();
}

#[test]
fn a_login_goes_to_the_token_service_and_nothing_to_the_blob_store() {
    let project = Project::new();
    let (registry, tokens, blobs) = hosted(|request| {
        request.headers.get("authorization").is_some_and(|it| it == "Basic bWU6cHc=")
    });
    let add = ["add", &format!("{}/acme/guest:1", host(&registry)), "--yes"];
    docker_config(&project, json!({"auths": {"other.test": {"auth": "bWU6cHc="}}}));
    refused(&project, &add).says("401").says(&format!("docker login {}", host(&registry)));

    docker_config(
        &project,
        json!({"auths": {format!("{}/v1/", registry.url): {"auth": "bWU6cHc="}}}),
    );
    lens(&project, &add).exits(0);
    assert_eq!(locked(&project)["source"], format!("oci://{}", add[1]));
    assert_eq!(
        tokens.received()[0].path,
        "/token?scope=repository%3Aacme%2Fguest%3Apull&service=hub"
    );
    assert!(!blobs.received()[0].headers.contains_key("authorization"));
}

#[test]
fn a_credential_helper_can_give_an_identity_token() {
    let mut project = Project::new();
    let (registry, ..) =
        hosted(|request| String::from_utf8_lossy(&request.body).contains("refresh_token=a%2Bb"));
    let helper = project.home.join("docker-credential-vault");
    let answer = json!({"Username": "<token>", "Secret": "a+b"});
    let script =
        format!("#!/bin/sh\n[ \"$1 $(cat)\" = 'get {}' ] && echo '{answer}'", host(&registry));
    fs::write(&helper, script).unwrap();
    fs::set_permissions(&helper, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.home.display(), std::env::var("PATH").unwrap());
    project.set_env("PATH", &path);
    let add = ["add", &format!("{}/acme/guest", host(&registry)), "--yes"];

    docker_config(&project, json!({"credsStore": "absent"}));
    refused(&project, &add).says("from docker-credential-absent");
    docker_config(
        &project,
        json!({"credsStore": "absent", "credHelpers": {host(&registry): "vault"}}),
    );
    lens(&project, &add).exits(0);
}

#[test]
fn a_registry_is_believed_in_nothing() {
    let project = Project::new();
    let registry = Server::start(|request| match request.path.rsplit_once("/manifests/") {
        Some((_, "image")) => Response::json(200, &manifest("application/x-tar", 1)),
        Some((_, "huge")) => Response::json(200, &manifest("application/wasm", 1 << 30)),
        Some(_) => Response::json(200, &manifest("application/wasm", 1)),
        None => Response::new(200, GREEDY.build()),
    });
    let pinned = format!("@sha256:{}", "0".repeat(64));
    let versions = [
        (":image", "not a Wasm artifact".to_owned()),
        (":huge", "larger than 64 MiB".to_owned()),
        (":swapped", format!("is not sha256:{}", sha256(&GUEST.build()))),
        (&pinned, format!("is not {}", &pinned[1..])),
    ];
    for (version, why) in versions {
        refused(&project, &["add", &format!("{}/guest{version}", host(&registry)), "--yes"])
            .says(&why);
    }
}
