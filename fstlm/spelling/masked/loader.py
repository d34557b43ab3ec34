"""Opening a pretrained masked language model. Only a first download uses the network."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from fstlm.errors import FstlmError, require_extra


def load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network of a folder, or of a name on the Hugging Face hub."""
    logging = require_extra("transformers", "accurate").logging
    # The hub's client draws the download's progress. The rest is of no use to a writer.
    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    logging.set_verbosity_error()
    try:
        with suppress(Exception):
            return _pretrained(name, local_files_only=True)
        return _pretrained(name, local_files_only=False)
    except FstlmError:
        raise
    except Exception as error:  # Each library that reads one of the files has errors of its own.
        raise FstlmError(_problem(name, error)) from error
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _pretrained(name: str, **options: bool) -> tuple[Any, Any]:
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    network, report = AutoModelForMaskedLM.from_pretrained(
        name, dtype="float32", output_loading_info=True, trust_remote_code=False, **options
    )
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
    # Transformers makes up what it does not find: random weights, or a vocabulary with no words.
    if report["missing_keys"]:
        raise FstlmError(f"{name} has no trained layer to fill masks; use a masked language model")
    if not tokenizer.mask_token or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise FstlmError(f"{name} has no tokenizer with a mask; save the model's own beside it")
    return tokenizer, network


def _problem(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    if Path(name).exists() or not isinstance(error, OSError):
        return f"cannot read {name} as a masked language model: {cause}"
    return (
        f"the masked model {name} is not a folder or in the cache, and could not be downloaded; "
        "check the name and connect to the internet once, or copy the model's folder here and "
        "name it with --masked-model (in Python, masked_model=)"
    )
