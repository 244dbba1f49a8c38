from storyeval.continuity.graph.cast import cast_of


def test_a_loosely_anchored_check_is_less_sure_than_a_firm_one(reported):
    [count] = reported("Hester kept her seven hens in the barn. | Hester sold her nine hens.")
    [name] = reported("Odile Marchetti kept the inn. | Odile Ferrand locked the door.")
    assert 0.5 <= count.confidence <= 0.6
    assert name.confidence > 0.85


def test_a_cast_has_no_passing_strangers_but_keeps_the_unnamed_whom_the_story_follows(analyse):
    world = analyse(
        "Hester opened the gate. A thin figure stood in the lane. He waved. He bowed. He smiled. | "
        "The stout widow nodded. She sat down. She poured the tea. She sighed."
    ).world
    assert {each.name for each in cast_of(world)[0]} == {"Hester", "the widow"}
