"""Holds a server's answers to the OpenAPI document that it gives."""

import re

import jsonschema


def check_against(document, method, path, response):
    route = path.split("?")[0]
    patterns = {t: re.sub(r"\{\w+\}", "[^/]+", t.replace("{task_id}", ".+")) for t in document["paths"]}
    templates = [template for template, pattern in patterns.items() if re.fullmatch(pattern, route)]
    operation = document["paths"][templates[0]].get(method.lower()) if templates else None
    described = operation and operation["responses"].get(str(response.status))
    assert described or response.status >= 400, f"{method} {path} gave an undocumented {response.status}"
    content = (described or document["components"]["responses"]["Problem"])["content"]
    kind = response.headers.get_content_type()
    assert kind in content or "*/*" in content
    if kind == "application/x-ndjson":
        described_line = content[kind].get("schema", {"type": "string"})
        is_result = described_line.get("type") == "string"
        line = {"$ref": "#/components/schemas/Result"} if is_result else described_line
        schema, value = {"items": line}, response.lines()
    elif kind.endswith("json"):
        schema, value = content[kind]["schema"], response.json()
    else:
        return
    jsonschema.Draft202012Validator({**schema, "components": document["components"]}).validate(value)


def checked(server):
    document, unchecked = server.get("/openapi.json").json(), server.request

    def request(method, path, body=None, **headers):
        response = unchecked(method, path, body, **headers)
        check_against(document, method, path, response)
        return response

    server.request = request
    return server
