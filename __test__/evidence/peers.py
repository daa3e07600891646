"""Other people's implementations, pointed at ours: `verify EXPORT KEY...` and `gate URL TOOL...`."""

import asyncio
import json
import sys


def verify(export, *key_files):
    from cryptography.hazmat.primitives.serialization import load_pem_public_key
    from securesystemslib.dsse import Envelope
    from securesystemslib.signer import SSlibKey

    keys = {}
    for path in key_files:
        with open(path, "rb") as file:
            keys[path] = load_pem_public_key(file.read())
    with open(export) as lines:
        for line in lines:
            envelope = Envelope.from_dict(json.loads(line))
            (key_id,) = envelope.signatures
            signers = [path for path, key in keys.items() if is_signed(envelope, SSlibKey.from_crypto(key, key_id))]
            yield [envelope.payload_type, json.loads(envelope.payload)["_type"], *signers]


def is_signed(envelope, key):
    from securesystemslib.exceptions import VerificationError

    try:
        return bool(envelope.verify([key], 1))
    except VerificationError:
        return False


async def gate(url, *tools):
    from agenthooksprotocol import Hooks, Permission, capability, event, state

    # It has no `subscriptions`, so the SDK asks the gate for them, and skips a gate that does not say.
    backend = {
        "id": "org.example.gate",
        "transport": {"type": "http", "url": url},
        "authentication": {"type": "bearer", "tokenEnv": "GATE_TOKEN"},
    }
    intercept = capability.ToolBeforeIntercept(allow=True, deny=True)
    async with Hooks(
        {"protocolVersion": "draft", "hooks": [backend]},
        source="urn:example:harness",
        harness=event.Harness(name="example", version="1"),
        capabilities=capability.HostCapabilities(tool_before=capability.ToolBeforeCapabilities(intercept=intercept)),
    ) as hooks:
        permissions = []
        for tool in tools:
            call = event.ToolBeforeInput(call_id=tool, name=tool, input={"amount": 1}, path="native", origin="native")
            result = await hooks.tool_before(call, initial_state=state.initial(Permission.NONE))
            permissions.append(result.permission.value)
        return permissions


command, *arguments = sys.argv[1:]
print(json.dumps(list(verify(*arguments)) if command == "verify" else asyncio.run(gate(*arguments))))
