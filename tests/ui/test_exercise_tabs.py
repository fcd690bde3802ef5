import pytest
from streamlit.testing.v1 import AppTest

from paarvai.core.shapes import Shape
from paarvai.tasks.exercises.samples import create_exercise, list_candidates, list_samples, save_text_answer
from paarvai.workspace.operations import put_shape


def render_first_exercise():
    from paarvai.ui.exercises.host import render_host_view
    from paarvai.workspace.exercise_store import list_exercises
    from paarvai.workspace.store import Workspace

    render_host_view(list_exercises(Workspace())[0])


@pytest.mark.parametrize(("answers", "expected"), [(("abcd", "abxd"), "0.250"), (("abcd", "abcd"), "0.000")])
def test_agreement_tab_shows_the_mean_over_pairs(collection, make_png, switch_user, answers, expected):
    [item] = collection.get_item_store("pages").add_source("a.png", make_png())
    collection.get_annotation_store("lines").apply(
        item.id, [put_shape(Shape.from_box(0, 0, 90, 20, "line", "a"))]
    )
    exercise = create_exercise(collection, "lines", "Week 1", list_candidates(collection, "lines"), 1)
    for name, answer in zip(("Kavin", "Nila"), answers, strict=True):
        switch_user(collection.workspace.users.register_user(name).name)
        save_text_answer(exercise, list_samples(exercise)[0], answer)
    app = AppTest.from_function(render_first_exercise, default_timeout=60)
    app.query_params["tab"] = "Agreement"
    app.run()
    assert not app.exception
    assert [(metric.label, metric.value) for metric in app.metric] == [("Mean CER of 1 pair", expected)]
    assert app.dataframe[0].value["Nila"][0] == float(expected)
