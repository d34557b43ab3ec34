"""CTC decoding beside pyctcdecode and flashlight-text: `python -m benchmarks.speech`."""
