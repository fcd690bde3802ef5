import pytest

from paarvai.core.shapes import Shape
from paarvai.imaging.encode import encode_jpeg
from paarvai.tasks.text import split as split_module
from paarvai.tasks.text.active_learning import select_blind_item
from paarvai.tasks.text.duplicates import find_duplicates, group_duplicates
from paarvai.tasks.text.labels import count_states
from paarvai.tasks.text.split import assign_folds, update_split
from paarvai.workspace.operations import put_shape


def test_one_image_in_four_is_held_out_and_none_changes_sides(collection, add_finished):
    add_finished(range(8))
    before = update_split(collection)
    add_finished(range(8, 20))
    after = update_split(collection)
    assert (len(before.held_out), len(after.held_out), len(after.training)) == (2, 5, 15)
    assert all(item in after.held_out for item in before.held_out)
    assert all(item in after.training for item in before.training)


def test_small_holdout_set_gives_way_to_cross_validation(collection, add_finished, monkeypatch):
    add_finished(range(8))
    split = update_split(collection)
    assert (split.is_cross_validated, split.validation) == (True, split.labeled)
    monkeypatch.setattr(split_module, "MIN_HOLDOUT_IMAGE_COUNT", 2)
    split = update_split(collection)
    assert (split.is_cross_validated, split.validation) == (False, split.held_out)


def test_near_duplicates_share_a_side_and_a_group(collection, add_scene, finish_item):
    store, groups = collection.get_item_store("photos"), []
    for seed in range(4):
        original = add_scene(seed)
        copies = [store.load_image(original)[40:-30, 60:], store.load_image(original, 500)]
        groups.append(
            [original, *(store.add_source("copy.jpg", encode_jpeg(copy, 60))[0] for copy in copies)]
        )
        for copy in groups[-1][1:]:
            finish_item(copy)
    split = update_split(collection)
    assert {sum(item in split.held_out for item in group) for group in groups} == {0, 3}
    expected = sorted(({item.id for item in group} for group in groups), key=min)
    assert group_duplicates(find_duplicates(collection, split.labeled)) == expected


def test_assign_folds_balances_whole_groups():
    groups = [{"a"}, {"b", "c", "partly labelled"}, {"d"}, {"no validation image"}]
    assert assign_folds(groups, set("abcd"), 2) == [{"b", "c", "partly labelled"}, {"a", "d"}]
    assert assign_folds(groups, {"a"}, 3) == [{"a"}]


@pytest.mark.parametrize(("unassisted_count", "expected_count"), [(0, 4), (4, 8), (5, 5)])
def test_assisted_images_validate_only_when_few_others_can(
    collection, add_finished, unassisted_count, expected_count
):
    add_finished(range(4), "accepted")
    add_finished(range(4, 4 + unassisted_count))
    split = update_split(collection)
    assert (len(split.assisted), len(split.validation)) == (4, expected_count)


def test_blind_images_are_held_out_from_the_first(collection, make_png, finish_item):
    for seed in range(2):
        collection.get_item_store("photos").add_source("new.png", make_png(seed))
        finish_item(select_blind_item(collection))
        assert len(update_split(collection).held_out) == seed + 1
    assert select_blind_item(collection) is None


def test_fully_erased_image_is_untouched(collection, make_png):
    items = collection.get_item_store("photos").add_source("a.png", make_png())
    store = collection.get_annotation_store("regions")
    for label, radius, expected_state in (
        ("text", 9, "partly"),
        ("erase", 4, "partly"),
        ("erase", 14, "untouched"),
    ):
        store.apply(items[0].id, [put_shape(Shape("stroke", label, ((50, 50), (90, 60)), radius))])
        assert count_states(items, store.read_summaries()) == {expected_state: 1}
    assert update_split(collection).labeled == []
