"""Submits a file of any size to Winnow over NATS, and prints its result as one line of JSON.

Exits with 0 for a record, 3 for any other outcome, and 1 if there is none in time.
"""

import argparse
import asyncio
import json
import mimetypes
import os
import sys
import uuid
from pathlib import Path
from urllib.parse import quote, unquote

import nats.errors
from nats.js import JetStreamContext
from nats.js.api import DeliverPolicy
from nats.js.errors import NotFoundError


async def submit(js: JetStreamContext, namespace: str, batch: str, id: str, file: Path) -> int:
    """Queues the file, and returns its message's sequence number."""
    store = await js.object_store(namespace.upper())
    name = uuid.uuid4().hex  # never use a name twice; Winnow deletes the object
    with file.open("rb") as content:
        await store.put(name, content)

    headers = {"Winnow-Id": quote(id), "Winnow-Object": name}
    # Winnow recognises other files by their bytes.
    if (kind := mimetypes.guess_type(file)[0]) in ("text/html", "message/rfc822"):
        headers |= {"Content-Type": str(kind), "Winnow-Convert": "true"}
    ack = await js.publish(f"{namespace}.jobs.{batch}", headers=headers)
    return ack.seq


async def extract(js: JetStreamContext, namespace: str, batch: str, id: str, file: Path) -> bytes:
    """Submits the file, and waits for its result. batch is as in "invoices.march"."""
    subject = f"{namespace}.results.{batch}"
    while True:  # the first worker makes the streams
        try:
            await js.object_store(namespace.upper())
            await js.find_stream_name_by_subject(subject)
            break
        except NotFoundError:
            await asyncio.sleep(0.5)

    # Subscribing comes first, so that a quick result is not missed. An ordered
    # consumer also gets what is announced while the connection is down.
    results = await js.subscribe(subject, ordered_consumer=True, deliver_policy=DeliverPolicy.NEW)
    sequence = await submit(js, namespace, batch, id, file)
    async for result in results.messages:
        headers = result.headers or {}
        # A result with a lower sequence is about an earlier submission of this id.
        if unquote(headers["Winnow-Id"]) == id and int(headers["Winnow-Sequence"]) >= sequence:
            await results.unsubscribe()
            return result.data
    raise nats.errors.ConnectionClosedError


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("file", type=Path)
    parser.add_argument("--batch", default="default")
    parser.add_argument("--id", help="the document's id; the file's name by default")
    parser.add_argument("--namespace", default=os.environ.get("WINNOW_NAMESPACE") or "winnow")
    parser.add_argument("--timeout", type=float, default=300, help="in seconds")
    args = parser.parse_args()
    if not (servers := os.environ.get("WINNOW_NATS_URL")):
        parser.error("set WINNOW_NATS_URL; `winnow up` prints that of the local server")

    try:
        async with asyncio.timeout(args.timeout), await nats.connect(servers.split(",")) as conn:
            batch, id = f"{args.task}.{args.batch}", args.id or args.file.name
            line = await extract(conn.jetstream(), args.namespace, batch, id, args.file)
    except TimeoutError:
        sys.exit("No result in time. Is a worker running? `winnow status` shows what is queued.")
    except (OSError, nats.errors.Error) as error:
        sys.exit(f"submit: {error}")

    sys.stdout.buffer.write(line + b"\n")  # as it came, so that its numbers stay exact
    result = json.loads(line)
    if result.get("too_large"):
        print(f"The result is too large for a message: {result['command']}", file=sys.stderr)
    elif result["status"] == "succeeded":
        return 0
    else:
        why = [result[key] for key in ("status", "reason", "error") if key in result]
        print(*why, sep=": ", file=sys.stderr)
    return 3


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
