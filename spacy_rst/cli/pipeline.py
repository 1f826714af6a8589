"""The pipeline that a command parses with."""

from typing import Annotated, Any

import typer

from ..workflows.pipelines import fingerprint

Model = Annotated[
    str,
    typer.Option(
        "--model",
        "-m",
        help="A shipped model such as en-fast, an exported one's folder, or a spaCy pipeline.",
    ),
]
Lang = Annotated[str, typer.Option(help="The text's language, unless --model is a pipeline.")]
Device = Annotated[str | None, typer.Option(help="Where to run, such as cuda:0.")]
GpuId = Annotated[int, typer.Option(help="The number of a CUDA GPU, or -1 for the CPU.")]
KeepTokens = Annotated[
    bool, typer.Option(help="Use the corpus's own tokens, for a mix of languages.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", help="A setting of the component, such as beam_width=5. Repeatable."),
]


def read_settings(settings: list[str] | None, device: str | None) -> dict[str, Any]:
    import srsly

    config: dict[str, Any] = {"device": device} if device else {}
    for setting in settings or []:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(
                f"--set takes a name and a value, as in beam_width=5, not {setting!r}."
            )
        try:
            is_word = value.lower() in ("true", "false", "null")
            config[key] = srsly.json_loads(value.lower() if is_word else value)
        except ValueError:
            config[key] = value
    return config


def journal_settings(
    model: str, lang: str, config: dict[str, Any], *, with_weights: bool
) -> dict[str, Any]:
    """What a resumed run may not change."""
    return {
        "model": model,
        "lang": lang,
        "set": {
            key: value
            for key, value in config.items()
            if key not in ("device", "batch_tokens", "threads")
        },
        "weights": fingerprint(model, lang) if with_weights else None,
    }
