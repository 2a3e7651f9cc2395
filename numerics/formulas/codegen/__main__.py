"""Rewrite `numerics/formulas/generated` from the records."""

from pathlib import Path

from batchrisk.numerics.formulas.codegen.modules import generated_files

if __name__ == "__main__":
    folder = Path(__file__).resolve().parents[1] / "generated"
    files = generated_files()
    for old in folder.glob("*.py"):
        old.unlink()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    print(f"Wrote {len(files)} modules to {folder}")
