#!/usr/bin/env python3
"""Asks a model for kernels, and hands it kassay's feedback until each is gold.

The model is behind any OpenAI-compatible server, such as vLLM, SGLang or llama.cpp. Every attempt is stored
with its repair chain, which the dashboard shows and `kassay export --as repair` turns into training data.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

from kassay import Client, KassayError, Result

GENERATION_SECONDS = 1800


def generate(messages: list[dict[str, str]], options: argparse.Namespace) -> str:
    body = json.dumps({"model": options.model, "messages": messages}).encode()
    request = Request(
        f"{options.llm.rstrip('/')}/chat/completions", body, {"Content-Type": "application/json"}
    )
    if key := os.environ.get("OPENAI_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urlopen(request, timeout=GENERATION_SECONDS) as answer:
        return json.load(answer)["choices"][0]["message"]["content"] or ""


def solve(kassay: Client, task: str, options: argparse.Namespace) -> Result:
    """The last attempt at a task."""
    messages = [{"role": "user", "content": kassay.prompt(task)}]
    previous_id = None
    while True:
        response = generate(messages, options)
        result = kassay.validate(
            response,
            task=task,
            prompt=messages[0]["content"],
            model=options.model,
            run=options.run,
            repair_of=previous_id,
        )
        print(f"{task}, round {result['round']}: {result['tier'] or result['status']}", flush=True)

        feedback = result.get("feedback")
        if result["tier"] == "gold" or not feedback or result["round"] >= options.repairs:
            return result
        messages += [{"role": "assistant", "content": response}, {"role": "user", "content": feedback}]
        previous_id = result["id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", metavar="TASK", help="such as matmul or softmax")
    parser.add_argument("--llm", required=True, help="the model's server, such as http://127.0.0.1:8000/v1")
    parser.add_argument("--model", required=True, help="the model's name there")
    parser.add_argument("--url", help="the kassay server (default: $KASSAY_URL, or http://127.0.0.1:8080)")
    parser.add_argument("--run", default="repair-loop", help="a name for the stored results")
    parser.add_argument("--repairs", type=int, default=3, help="the most repairs of one task")
    parser.add_argument("--jobs", type=int, default=4, help="tasks at once")
    options = parser.parse_args()

    kassay = Client(options.url)
    try:
        with ThreadPoolExecutor(options.jobs) as pool:
            results = list(pool.map(lambda task: solve(kassay, task, options), options.tasks))
    except KassayError as error:
        sys.exit(f"kassay: {error}")
    except OSError as error:
        sys.exit(f"{options.llm}: {error}")
    print(f"{sum(result['tier'] == 'gold' for result in results)} of {len(results)} tasks reached gold")


if __name__ == "__main__":
    main()
