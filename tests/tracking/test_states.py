"""What must hold of the table of states, whichever way a track goes through it."""

from itertools import product

import pytest

from edge.tracking.states import Event, Phase, State, Visibility, advance

STATES = [State(*pair) for pair in product(Phase, Visibility)]
DAY_S = 86400


def test_the_life_of_a_sitter():
    state, phases = State(), []
    for event in Event.COUNTED, Event.STOPPED, Event.SET_OFF, Event.RELEASED, Event.DISMISSED:
        state = advance(state, event)
        phases.append(state.phase)
    assert phases == [Phase.MOVING, Phase.STATIONARY, Phase.MOVING, Phase.TENTATIVE, Phase.ENDED]


def test_events_leave_the_visibility_and_sight_leaves_the_phase():
    for state in STATES:
        assert {advance(state, event).visibility for event in Event} == {state.visibility}
        assert [advance(state, sight) for sight in Visibility] == [(state.phase, s) for s in Visibility]


def test_an_ended_track_never_returns_and_only_a_zone_confirms_one():
    for visibility, event in product(Visibility, [*Event, *Visibility]):
        assert advance(State(Phase.ENDED, visibility), event).phase is Phase.ENDED
        confirmed = advance(State(Phase.TENTATIVE, visibility), event).phase in (
            Phase.MOVING,
            Phase.STATIONARY,
        )
        assert confirmed == (event is Event.COUNTED)


def test_only_an_empty_place_ends_someone_at_rest():
    resting = State(Phase.STATIONARY)
    ends = [each for each in (*Event, *Visibility) if advance(resting, each, DAY_S).phase is Phase.ENDED]
    assert ends == [Visibility.MISSING]


@pytest.mark.parametrize("phase", [Phase.TENTATIVE, Phase.MOVING])
@pytest.mark.parametrize("visibility", [Visibility.MISSING, Visibility.OCCLUDED])
def test_what_is_on_the_move_outlasts_a_short_gap_but_no_long_one(phase, visibility):
    assert advance(State(phase), visibility, 0.2).phase is phase
    assert advance(State(phase), visibility, 5).phase is Phase.ENDED
