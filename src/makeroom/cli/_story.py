"""The demo's conversation. Its last question can be answered only from its first two turns."""

from itertools import product

from makeroom._base.json import Json

REFERENCE = "HX-48213-KQ"
RULE = "Never book anything without asking me first."
FACT = "Suitcases can be left with the florist next door."
"""It holds no identifier and is not the user's, so only recall can bring it back."""

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_DISTRICTS = ("Alfama", "Belém", "Chiado", "Graça", "Estrela", "Baixa", "Alcântara")
_PLANS = {
    "breakfast": "There is a quiet bakery in {place} with long tables at the back, and it opens early enough for the "
    "whole team to eat before the first session. The custard tarts come out of the oven all morning.",
    "the workshop": "A studio in {place} has good daylight, movable tables and a wall that you can write on. It is a "
    "short tram ride from the hotel, and there is a courtyard for the breaks between sessions.",
    "lunch": "The covered market in {place} suits a mixed group, because everyone can choose a different stall and "
    "still sit together. It fills up quickly, so it is worth arriving a little before the crowd.",
    "a walk": "The lanes of {place} lead up to a terrace with a view over the river. The climb is steep in parts, but "
    "there is a lift for anyone who would rather not take the steps, and a kiosk at the top.",
    "dinner": "A family restaurant in {place} serves grilled fish and has several vegetarian dishes. Its upstairs room "
    "is calm enough for conversation, and the kitchen is happy to bring plates to share.",
    "the evening": "A small club in {place} has live music on most nights, with a break between the sets. Those who "
    "are tired can leave early, since the walk back to the hotel is short and well lit.",
}
_TRAVEL = "On {day} the trams run often, so the group can get there and back easily, and nobody will need a taxi."


def conversation() -> list[Json]:
    said = [
        ("system", "You are a travel assistant. Answer briefly."),
        ("user", f"Help me plan our team's week in Lisbon. {RULE}"),
        ("assistant", f"Gladly. I found your hotel booking: its reference is {REFERENCE}."),
        ("user", "What if the rooms are not ready?"),
        ("assistant", FACT),
    ]
    for number, (day, (topic, plan)) in enumerate(product(_DAYS, _PLANS.items())):
        answer = f"{plan.format(place=_DISTRICTS[number % len(_DISTRICTS)])} {_TRAVEL.format(day=day)}"
        said += [("user", f"What do you suggest for {topic} on {day}?"), ("assistant", answer)]
    said.append(("user", "Where can we leave our suitcases, and what is my booking reference?"))
    return [{"role": role, "content": text} for role, text in said]
