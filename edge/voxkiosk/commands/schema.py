"""`voxkiosk schema`"""

import click


@click.command()
@click.argument("topic", type=click.Choice(["status", "health", "result", "command", "reply"]))
def command(topic: str) -> None:
    """Print the JSON Schema of an MQTT topic's payload."""
    import json

    from pydantic import BaseModel

    # Only here: pydantic finds a field's docstring by parsing its source file, which is slow.
    BaseModel.model_config["use_attribute_docstrings"] = True
    from voxkiosk.mqtt.messages import PAYLOADS

    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **PAYLOADS[topic].model_json_schema(),
    }
    click.echo(json.dumps(schema, indent=2))
