"""What marks a lower-case English sentence as a lasting instruction, or as a request for one occasion.

Each group is here because the measures of benchmarks/measures/rules.py get worse without it.
"""

from makeroom._extract.rule_words import (
    ASKING,
    DEAL_VERBS,
    EVERY,
    FUNCTION_WORD,
    KIND,
    LEAD_IN,
    MENDING_VERBS,
    STYLE,
    VERB,
)

_BAN = (
    r"(?:do not|don't|dont|try not to|never ever)(?! (?:worry|know|have|think|remember|see|understand|get me|mind"
    r"|really|quite|you\b|\w{3,}ing\b)) \w|never (?!mind|heard|got|had|\w+ed\b)|avoid |refrain "
    r"|(?:stop|quit) \w+ing\b|under no circ|no (?!problem|worr|thanks)(?:\S+ ){0,2}\w+(?:[^\Ws]s|ing)\b"
    r"|(?:i|we)(?:'d| would)(?: \w+ly| much)? (?:rather|prefer)(?: it)?(?: if| that)? you(?! could)"
    r"|(?:you should know )?(?:that )?i (?:won't|will not|refuse to) (?!be|need|have|take (?:that|it)|keep)"
    r"|i (?:\w+ly )?(?:don't like|hate|dislike|can't stand) (?:being|it when|when|\w+ing\b)"
    r"|(?:i|we) (?:don't|do not|never) (?:allow|accept|permit|tolerate|fly|buy|wear|do (?!it|th))"
    r"|(?!i |it |that |this |there )(?:\S+ ){1,7}(?:must(?:n't| not| never)|(?:should|can|may|is|are) never"
    r"|(?:is|are)(?:n't| not) (?:allowed|permitted|to be))\b"
    r"|you(?:'re| are)? (?:must not|mustn't|may not|shouldn't|should not|not (?:allowed )?to)"
)
_INSISTING = rf"(?:always|only(?: ever)?) (?:{VERB}\b|(?!(?:{FUNCTION_WORD})\b)\w+(?<!ed)(?<!ing)(?<!s) )"
_WISH = (
    r"(?:i|we)(?:'d| would)(?: \w+ly| much)? (?:rather|prefer|appreciate|love|like|be grateful)(?: it)?(?: if"
    r"| that)? you|(?:i|we)(?:'d| would)(?: much)? (?:rather|prefer) not"
    r"|it(?:'d| would)?(?: really)? (?:helps?|be \w+) (?:\w+ ){0,2}(?:if|when) you"
    r"|(?:i|we) (?:don't|do not|never) (?:ever )?(?:want|need) (?:you|to (?:see|hear|be|get|read))|feel free to"
    r"|you(?:'re| are) (?:free|allowed|welcome) to|you (?:can|may|have my)\b|(?:make sure|ensure)(?! the)"
    r"|(?:i|we)(?:'d| would)? (?:prefer|ask|insist) that|it(?:'s| is) (?:\w+ )?(?:important|essential|vital|crucial"
    r"|best|easier|(?:fine|ok|okay) (?:to|if you))|if you could"
)
_HABIT = (
    r"(?:i|we)'d (?:much )?rather (?:see|read|get|hear|have|be)|(?:i|we)(?: \w+ly| much| do)? (?:prefer(?! in )"
    r"|like(?! the)|hate(?! to)|dislike|expect|avoid|can't stand|don't (?:like(?! the)|need the \w+, just|do|eat|drink"
    r"|use|read|speak)|(?:only|never|always)(?! \w+ed\b| got| had| have| need| see)|can(?:'t|not| only) (?:fly|sit"
    r"|travel|eat|drink|read|open|view|take|do|stand)|(?:think|work|use|write|measure|count|follow|pay|read"
    r"|cook)\b(?= in | \w+, not)|find \w+(?: \w+)? \w+(?:ing|ful|er)\b)"
    r"|(?:i|we)(?:'d| would|'ll)? (?:want|like|need) (?:\S+ ){0,4}(?:everything|every|each)\b"
    r"|(?:i|we)(?:'d| would)? (?:want|like|need) to (?:see (?:the \w+ )?(?:first|before)|approve|review|hear|be)\b"
    r"|i need at least|i decide|i'm not (?:a fan|keen|interested in)|my preference"
)
_TRAIT = (
    r"(?:i|we) (?:don't|do not|can't|cannot) (?!remember|recall|know|see|find|seem|think|have|need|want|believe|wait"
    rf"|locate|access|get|log|make|provide|care|mind)\w+ (?:{KIND}|an? )"
    r"|(?:i|we) (?:care|value|wear|tend|usually|normally|generally|get (?:\w+ed|anxious|nervous|\w*sick)|struggle"
    r"|have (?:trouble|difficulty) (?:read|hear|follow|understand|see)\w+)\b"
    r"|i'm (?:hard of|deaf|blind|(?:afraid|scared|terrified) of|not (?:good|great|comfortable|familiar) with)"
    r"|we (?:target|support|follow|require|prefer|write|keep|run|indent|name|ship|stick)\b"
)
_DUTY = (
    r"(?!(?:i|there|it|that|they|he|she|what|how|which)\b)(?:\S+ ){1,9}?(?:should(?:n't)?|must(?:n't)?|needs?"
    r"|ha(?:s|ve) to|(?:is|are) (?:not )?to be|requires?|ought to|(?:can(?:'t|not)|may not) (?:exceed|go|be))\b"
)
_ORDER = rf"(?:we )?{VERB}\b(?! (?:is|was|of)\b) "
_DECLARED = (
    r"(?:call|address) me (?:as |by )?(?!(?:back|at|on|when|if|later|tomorrow|now|in|after|before)\b)\S"
    r"|(?:i'm|i am|we're|we are|(?:my|our) \w+ is) (?:\w+ly |a |strict )*(?:allergic|vegan|vegetarian|pescatarian"
    r"|co?eliac|diabetic|colou?r[- ]?blind|dyslexic|\w+[- ](?:intolerant|free))"
    r"|i have an? (?:\w+ ){0,2}(?:allergy|intolerance)|(?:i|we) (?:can't|cannot|don't) (?:eat|drink)"
    r"|my (?:pronouns|preferred)|(?:my|our) (?:\w+ )?(?:budget|limit|cap) is (?:\w+ ){0,2}\W?\d"
)
MOODS = (
    (_DECLARED, 4.5),
    (_HABIT, 3.5),
    (_BAN, 3.0),
    (_INSISTING, 3.0),
    (_TRAIT, 3.0),
    (_WISH, 2.5),
    (_DUTY, 1.5),
    (_ORDER, 1.5),
)
"""The ways in which a clause directs someone, matched at its start. The first that matches gives its points."""

_SCOPE = (
    r"always|never(?! mind)|from (?:now|here|this point|today) on\w*|going forward|henceforth|in (?:the )?future"
    r"|whenever|(?:every|each|any|next) ?time|at all times|by default|throughout|as a rule|in general|as we go"
    r"|no matter|(?:rest|remainder|duration) of (?:this|the|our) (?:chat|conversation|session|call|project|day|thread)"
    r"|(?:this|the|our) (?:whole |entire )?(?:chat|conversation|session)|until (?:i (?:say|tell)|further)|unless i"
    r"|across the board|everywhere|no exceptions|while we|no longer appl\w+|(?<!which )(?<!what )ever(?! one)|wherever"
    r"|for future reference|for the rest of this|from now|in anything|whatever happens|at any (?:point|stage)"
    r"|permanently|as standard|every (?:day|week|morning)|consistently|from here"
)
_OCCASIONS = (
    r"wait for (?:a|my)|(?:when|before|after|where|prior to|ahead of) (?:you\b|(?:any|each|every)\w*|\w+ing\b|possible"
    r"|i (?:ask|say|send|paste|give|write|type|mention))|(?<!check )(?<!know )(?<!see )(?<!wondering )(?<!and )"
    r"(?<!me )(?:when|if|where) (?:there(?:'s| is| are) (?:an? |\w+s |more|no |several)|two |several |multiple )\w*"
    r"|(?:if|when) i'm (?:wrong|being|about|making|off|missing)|before (?:it|they|any\w+|we (?!finish|proceed|go"
    r"|end))\w*|if (?:you (?:need|have) to \w+|you(?:'re| are) (?:not|un|ever|about|going)\w*|you (?:aren't|ever|don't"
    r"|can't|cannot|spot|notice|change|mention|make|suggest|quote)|in doubt|unsure|(?:some|any)(?:thing|one)|an? \w+"
    r"|i (?:ask|say|make|get|seem|write|forget|\w+ something))|when (?:in doubt|an?|unsure|some\w+)|(?:what|whatever"
    r"|\w+s|thing|(?:each|every|any) \w+) (?:that )?you (?:suggest|recommend|write|send|give|show|make|do|say|list"
    r"|quote|use|fix|add|touch|book|find|\w+e)|if i (?:type|send)|\w+s i (?:mention|give|send|name)|at the first sign"
)
_REPLIES = (
    r"answers|(?<=\w )reply|replies|responses|messages|explanations|summaries"
    r"|(?<!any )(?<!some )(?:suggestions|recommendations)|wording"
)
_MANNER = (
    rf"{_REPLIES}|your (?:answer|response|\w+s)|keep (?:it (?!in\b|as\b|on\b|that|the|up\b)\w+|things|everything)"
    rf"|{STYLE}"
)
_UNIVERSAL = rf"{EVERY}(?! (?:is|was|looks|went|i need))|all (?!of (?:them|it|th)|th[eo]se|right|set|good)\w+"
GENERIC_OBJECT = (
    rf"(?:^(?!{VERB} )|^(?!(?:{FUNCTION_WORD})\b)\S+ |\b(?:for|in|on|to|with|of|as|me|prefer|like|want|need|use|do|out"
    rf"|up|hate|only|no) ){KIND}(?! (?:to|from|of|for|in) (?:the|this|that)\b| from \w+(?: \w+)? to | about "
    r"| (?:are|is) (?:\w+er than|higher|lower)| \w+[^e]ed\b)"
)
_ONE_PRODUCT = (
    r"(?!.* for (?:any|every|each))(?:write|draft|create|generate|compose|give|make|send|find|build|show|tell|suggest"
    r"|recommend)(?: me| us)? "
    r"(?:an?(?! heads| hint)|some|two|three|five|ten|\d+)"
)
_DEAL = (
    rf"^(?!.* (?:to|for|on) (?:all|every|each) )(?:yes\b|no,)?{LEAD_IN}(?:{ASKING})?"
    rf"(?:only |just )?(?:(?:{MENDING_VERBS}) |(?:{DEAL_VERBS}) "
    rf"(?!(?:me )?{KIND}))(?!(?:back )?to \w+\W*$|me |aside|out |only |.*(?:only|, not \w+)\W*$)\S+"
)
SIGNS = (
    (_SCOPE, 3.0),
    (_OCCASIONS, 2.5),
    (_MANNER, 2.0),
    (_UNIVERSAL, 1.0),
    (_ONE_PRODUCT, -2.5),
    (_DEAL, -2.0),
)
"""Signs that a direction outlasts the turn, or does not, searched anywhere in the sentence."""

WITHDRAWAL = (
    r"(?:forget|scrap|scratch|ignore|disregard|drop|lift|never mind) (?:that\b|(?:what|everything) i|(?:the|my) .{0,30}"
    r"(?:rule|limit|restriction|thing|instruction))|take back|no longer appl\w+"
    r"|(?:fine|ok|okay|allowed) (?:again|now|after all)"
)
