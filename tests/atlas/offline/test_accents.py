import unicodedata

STORY = "Émilie Brontë buttoned her green coat. | Émilie hung up her brown coat. | Émilie Noë left."


def test_accents_stored_apart_change_no_finding_and_no_name_is_cut(analyse):
    def seen(form):
        text = unicodedata.normalize(form, STORY.replace(" | ", "\n\n"))
        analysis = analyse(text)
        names = [span.of(text) for each in analysis.world.entities for span in each.mentions]
        findings = [(each.id, each.message, each.confidence) for each in analysis.findings]
        return findings, [unicodedata.normalize("NFC", name) for name in names]

    findings, names = seen("NFD")
    assert (findings, names) == seen("NFC")
    assert len(findings) == 2
    assert "Émilie Brontë" in names
