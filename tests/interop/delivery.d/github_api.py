"""Publishes to a server that knows GitHub only from GitHub's own descriptions.

Each request must be an operation of the OpenAPI description, with no unknown parameter or field.
Answers are the description's examples with some values changed, so prism must also read the
fields that GitHub really sends. GraphQL requests are run against the published schema.
"""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import graphql
import jsonschema
from gfm import assert_inert
from loopback import serve
from shop import PRISM, VIEWS, Json, hostile, shop

SPEC = json.loads(Path(os.environ["GITHUB_OPENAPI"]).read_text())
GRAPH = graphql.build_schema(Path(os.environ["GITHUB_GRAPHQL"]).read_text(), assume_valid=True)
BOT = {"id": 1, "login": "github-actions[bot]"}


def resolved(node: Json) -> Json:
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = SPEC["components"][kind][name]
    return node


def strict(schema: Any) -> Any:
    """`schema` with its references filled in, and with unknown fields forbidden."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: strict(value) for key, value in resolved(schema).items()}
    return schema | ({"additionalProperties": False} if "properties" in schema else {})


def operation(method: str, address: str, body: Any) -> Json:
    """The operation that a request is, once it has been validated."""
    url = urlsplit(address)
    for template, methods in SPEC["paths"].items():
        pattern = re.sub(
            r"\{([\w-]+)\}", lambda m: f"(?P<{m[1].replace('-', '_')}>[^/]+)", template
        )
        if method.lower() in methods and (found := re.fullmatch(pattern, url.path)):
            break
    else:
        raise AssertionError(f"GitHub has no {method} {url.path}")
    described: Json = methods[method.lower()]
    parameters = {p["name"]: strict(p["schema"]) for p in map(resolved, described["parameters"])}
    for name, text in [*found.groupdict().items(), *parse_qsl(url.query)]:
        schema = parameters[name]
        jsonschema.Draft4Validator(schema).validate(
            int(text) if schema["type"] == "integer" else text
        )
    if body is not None or "requestBody" in described:
        schema = described["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.Draft4Validator(strict(schema)).validate(body)
    return described


def like(described: Json, **changes: Any) -> Json:
    """The operation's example answer, or an item of it, with some values changed."""
    content = described["responses"]["200"]["content"]["application/json"]
    example = resolved(next(iter(content["examples"].values())))["value"]
    example = example[0] if isinstance(example, list) else example
    assert set(changes) <= set(
        resolved(content["schema"].get("items", content["schema"]))["properties"]
    )
    return dict(example | changes)


class GitHub:
    def __init__(self, head: str, patch: str) -> None:
        self.head, self.patch = head, patch
        self.inline: list[Json] = []
        self.general: list[Json] = []
        self.resolved: dict[str, bool] = {}
        self.used: set[str] = set()
        self.refuse_review = False

    def add(self, comments: list[Json], body: str, user: Json = BOT, **more: Any) -> None:
        number = len(self.inline) + len(self.general) + 1
        comments.append({"id": number, "node_id": f"C{number}", "body": body, "user": user} | more)

    def answer(self, method: str, address: str, body: Any) -> tuple[int, Any]:
        if address == "/graphql":
            return 200, self.graphql(body)
        described = operation(method, address, body)
        self.used.add(described["operationId"])
        match described["operationId"]:
            case "pulls/get":
                return 200, like(
                    described, head={"sha": self.head}, user={"id": 2, "login": "author"}
                )
            case "pulls/list-files":
                return 200, [like(described, filename=VIEWS, patch=self.patch)]
            case "pulls/list-review-comments":
                return 200, [like(described, **({"in_reply_to_id": None} | c)) for c in self.inline]
            case "issues/list-comments":
                return 200, [like(described, **comment) for comment in self.general]
            case "repos/get-collaborator-permission-level":
                return 200, like(described, permission="write")
            case "pulls/create-review" if self.refuse_review:
                return 422, {"message": "Unprocessable Entity"}
            case "pulls/create-review":
                for comment in body["comments"]:
                    self.add(self.inline, comment["body"])
            case "pulls/create-review-comment":
                self.add(self.inline, body["body"])
            case "issues/create-comment":
                self.add(self.general, body["body"])
            case "pulls/update-review-comment" | "issues/update-comment":
                number = int(address.rsplit("/", 1)[1])
                next(c for c in self.inline + self.general if c["id"] == number).update(body)
        return 200, {}

    def graphql(self, body: Json) -> Any:
        def resolver(value: bool) -> Any:
            def resolve(info: graphql.GraphQLResolveInfo, input: Json) -> Json:
                self.used.add(info.field_name)
                self.resolved[input["threadId"]] = value
                return {"thread": {"id": input["threadId"]}}

            return resolve

        nodes = [
            {
                "id": f"T{comment['id']}",
                "isResolved": self.resolved.get(f"T{comment['id']}", False),
                "comments": {"nodes": [{"id": comment["node_id"]}]},
            }
            for comment in self.inline
            if "in_reply_to_id" not in comment
        ]
        threads = {"pageInfo": {"hasNextPage": False}, "nodes": nodes}
        root = {
            "viewer": BOT,
            "repository": {"pullRequest": {"reviewThreads": threads}},
            "resolveReviewThread": resolver(True),
            "unresolveReviewThread": resolver(False),
        }
        result = graphql.graphql_sync(GRAPH, body["query"], root, variable_values=body["variables"])
        assert not result.errors, result.errors
        return result.formatted


with shop() as project:
    report = project.review()
    report["findings"][0] |= {
        "last_line": report["findings"][0]["first_line"] + 1,
        "replacement": "pass",
    }
    diff = project.git("diff", "main...")

    def start() -> tuple[GitHub, str]:
        github = GitHub(report["provenance"]["head"], diff[diff.index("@@") :])
        return github, serve(github.answer)

    def publish(url: str, report: Json) -> None:
        flags = [f"--api-url={url}", "--repo=acme/shop", "--number=7"]
        project.run(
            PRISM, "publish", "github", project.save(report), *flags, env={"GITHUB_TOKEN": "none"}
        )

    github, url = start()
    publish(url, report)
    github.add(
        github.inline, "/prism dismiss It is public.", {"id": 3, "login": "other"}, in_reply_to_id=1
    )
    publish(url, report)
    assert github.resolved == {"T1": True}
    github.inline.pop()
    publish(url, report)
    assert github.resolved == {"T1": False}
    assert len(github.general) == 1
    assert len(github.inline) == sum(finding["counted"] for finding in report["findings"])

    refusing, url = start()
    refusing.refuse_review = True
    publish(url, hostile(report))
    for comment in (refusing.inline[0], refusing.general[0]):
        assert_inert(comment["body"])

    used = github.used | refusing.used
    assert len(used) == 12, sorted(used)
    print("valid against GitHub's descriptions:", ", ".join(sorted(used)))
