import copy
import json
import pickle

from storyeval.core import Note
from storyeval.core.records import NotedRecord

NOTES = (Note.info("few_prompts", "Too few."), Note.warning("cut_off", "one is cut off."))


def test_notes_stay_strings_in_json_and_come_back_with_their_codes():
    document = json.loads(json.dumps(NotedRecord(notes=NOTES).to_dict()))
    assert document == {
        "notes": ["Too few.", "Warning: one is cut off."],
        "note_codes": [
            {"code": "few_prompts", "level": "info"},
            {"code": "cut_off", "level": "warning"},
        ],
    }
    notes = NotedRecord.model_validate(document).notes
    assert [(note, note.code, note.is_warning) for note in notes] == [
        ("Too few.", "few_prompts", False),
        ("Warning: one is cut off.", "cut_off", True),
    ]


def test_a_note_keeps_its_code_when_it_is_copied_or_sent_to_a_worker():
    for note in (copy.deepcopy(NOTES[1]), pickle.loads(pickle.dumps(NOTES[1]))):
        assert (note, note.level, note.code) == (NOTES[1], "warning", "cut_off")
