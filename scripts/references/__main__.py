from scripts.references import DOCS, refreshed

for page in sorted(DOCS.glob("*.md")):
    before = page.read_text(encoding="utf-8")
    if (after := refreshed(before)) != before:
        page.write_text(after, encoding="utf-8")
        print(f"Updated docs/{page.name}")
