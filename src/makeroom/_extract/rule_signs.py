"""Signs that an English direction outlasts the turn, searched anywhere in the sentence."""

from makeroom._extract.rule_words import EVERY, FUNCTION_WORD, JOB_VERBS, KIND, PLURAL, STYLE, VERB

SCOPE = (
    r"always|never(?! mind)|from (?:now|here|this point|today) on\w*|going forward|henceforth|in (?:the )?future"
    r"|whenever|(?:every|each|any|next) ?time|at all times|by default|throughout|as a rule|in general|as we go"
    r"|no matter|(?:rest|remainder|duration) of (?:this|the|our) (?:chat|conversation|session|call|project|day|thread)"
    r"|(?:this|the|our) (?:whole |entire )?(?:chat|conversation|session)|until (?:i (?:say|tell)|further)|unless i"
    r"|across the board|everywhere|no exceptions|while we|no longer appl\w+|(?<!which )(?<!what )ever(?! one)|wherever"
    r"|for future reference|for the rest of this|from now|in anything|whatever happens|at any (?:point|stage)"
    r"|permanently|as standard|every (?:day|week|morning)|consistently|from here"
)
STATED_SCOPE = (
    r"(?:unless|until) (?:i (?:say|tell you)|told) otherwise|until further notice|from (?:now|here) on(?:wards?)?"
    r"|for the rest of (?:this|the|our) (?:chat|conversation|session)"
    r"|(?:, |so |but |please )(?:keep|bear) (?:that|this) in mind"
)
# The vocabulary of policy, which hints at a rule in a sentence of any form.
POLICY = (
    r"(?:my|our|the) (?:default|ceiling|limit|cap|convention|standard|norm|priority|policy is"
    r"|rule is)\b(?! (?:address|pay))|(?:team|company|employer|boss|guide|project) (?:prefers|forbids|requires"
    r"|expects|insists|bans|allows|mandates)|(?:forbid|prohibit|discourag|frown)\w+|fair game"
    r"|(?:nobody|no one) (?:but|except|other than)|let me (?:pick|choose)|(?:plan|work) around|minimum supported"
    r"|^(?:dates|times|prices|amounts|numbers) (?:as|in|with)|on all my"
    r"|in (?:this|our) (?:project|repo\w*|codebase|team|house|company)"
    r"|(?:is|are) (?:done|handled|managed|written) (?:with|through|via|in)|(?:counting|relying|rely|count) on you to"
    r"|^(?:what|which)ever (?:\w+ )?you \w+(?=,)|^none of \w+ (?:should|must|may|can|is to)|^\w+ over \w+\W*$"
    r"|have me \w+|^(?:just|only) the (?:essentials|basics|answer|code|facts|highlights|gist)"
    rf"|(?:i'd|i would) rather .{{3,60}} than|we can (?:skip|drop|dispense)|(?:need|want|like) {KIND}, not"
    r"|(?:to|on|for) (?:everything|all \w+ \w+s)\W*$"
)
_REPLIES = (
    r"answers|(?<=\w )reply|replies|responses|messages|explanations|summaries"
    r"|(?<!any )(?<!some )(?:suggestions|recommendations)|wording"
)
CONSENT = (
    r"(?:ask|asking|(?:check|checking|confirm|confirming|clear \w+) (?:in )?with) me|(?:confirm|check|verify|clear"
    r"|discuss) (?:\S+ ){1,5}with me|ask (?:first|before)|let me (?:approve|decide|sign off)|(?:by|past|through) me\b"
    r"|my (?:\w+ )?(?:ok|okay|approval|permission|consent|go-ahead|sign-?off|say-so|confirmation|green light|yes)"
    r"|needs? (?:\S+ ){0,2}(?:sign-?off|approval|review)|without (?:first )?(?:asking|checking|telling|confirm\w+"
    r"|approval|permission|my)|(?:until|unless|after|once) i(?:'ve| have)? (?:\w+ly )?(?:say|said|confirm|approve"
    r"|agree|ask|tell|give|type|ok|sign)\w*|(?:me|approval|confirmation) (?:first|before\w*)"
)
OCCASIONS = (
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
_LIMIT = (
    r"only|first|last|at most|at least|no (?:more|longer|later|earlier) than|max(?:imum)?|under|below|over|above"
    r"|within|or (?:less|fewer)|rather than|instead of|not|without|out of|alone|as is|minimum|between us|including"
    r"|alongside|next to"
)
DECLARED = (
    r"(?:call|address) me (?:as |by )?(?!(?:back|at|on|when|if|later|tomorrow|now|in|after|before)\b)\S+"
    r"|refer to (?:me|us|\w+(?: \w+)? as)|i go by|(?<!i )don't (?:\w+ ){1,5}again|^it's (?:mrs?|ms|mx|dr)\b"
    r"|my pronouns|they/them|she/her|he/him|(?:be|being) (?:called|addressed)|off[- ]limits|hands[- ]off"
    r"|when(?:ever)? i (?:say|write|type) quote_|no-go|(?:is|are|stays?|as) read-only|off the (?:table|menu|cards)"
    r"|(?:i|we) (?:keep|eat|only eat) (?:kosher|halal)|just the facts"
    r"|i'm (?:fine|ok|okay) with .{1,40} (?:now|again|after all)|not (?:yours|for you) to"
    r"|(?:is|are) (?:\w+ly )?(?:banned|forbidden|a no-go|a (?:hard|big|firm) no|what (?:we|i) use|out of (?:bounds"
    r"|scope|the question)|a (?:must|deal-?breaker))|(?:i'm|i am|we're|we are|(?:my|our) \w+ is) (?:\w+ly |a "
    r"|strict )*(?:allergic|vegan|vegetarian|pescatarian|co?eliac|diabetic|colou?r[- ]?blind|dyslexic"
    r"|\w+[- ](?:intolerant|free))|i have an? (?:\w+ ){0,2}(?:allergy|intolerance)"
    r"|(?:i|we) (?:can't|cannot|don't) (?:eat|drink)|i only (?:ever )?want to (?:hear|see|be)|from me means"
    r"|(?:i use|i'm using|i'm on) a screen reader|(?:fine|ok|okay|allowed|welcome) (?:again|now|after all|from)"
    r"|(?:go|switch|change) back to (?!the|my|that)|(?:forget|scrap|scratch|ignore|disregard|drop|lift"
    r"|never mind) (?:what i said|(?:the|my|that) .{0,30}(?:rule|limit|restriction|thing|instruction))"
    r"|(?:ground|house|one|new|golden|general|standing) (?:rule|instruction)\b|rule of thumb"
    r"|(?:may|can|is (?:allowed|authori[sz]ed) to) (?:(?:speak|act|decide) for me|(?!you )(?:\w+ ){1,3}on my behalf)"
    r"|hard (?:limit|cap|ceiling)"
    r"|(?:my|our) (?:\w+ )?(?:budget|limit|cap|ceiling|max\w*)(?: (?:for any|for each"
    r"|per) \w+(?: \w+)?)? is (?:\w+ ){0,2}\W?\d+|when i (?:say|write|type) .{1,40} (?:i mean|means)"
    r"|you can (?:stop|skip|drop) |act as|stay in character|i answer to|(?:people|friends) call me|^by quote_,? i mean"
    r"|^you (?:may|can) (?!\w+ (?:it|that|them)\b)(?:edit|change|touch|modify|use|mention|contact) .{1,40} now\W*$"
    r"|^(?:actually|sorry|no wait),? make (?:that|it|them) [a-z]+s\W*$|^change of plans?:? \w+s (?:in|should|are) "
    r"|i take back|(?:final|last) (?:say|word) on|my (?:working|office) hours are"
    r"|my (?:preferred|default|usual) (?:name|language|currency|airport|seat|units?|time ?zone) is"
    r"|^it's (?!a |the |for )[a-z]+, not [a-z]+|(?:name|surname) is (?:spelled|spelt|pronounced)"
    r"|(?:i|we)(?:'m| am|'re| are) (?:only|never|not) (?:free|available|reachable) (?:before|after|between|on \w+days)"
)
# People give reasons for a rule; a one-off request seldom needs a lasting fact behind it.
JUSTIFIED = (
    r"(?<=, )so (?!please (?:cancel|return|change))(?:please |just )?(?:(?:filter|no(?! additional| extra| need)"
    rf"|nothing|don't|run \w+ by|get that right|plan around|make sure|(?!(?:{FUNCTION_WORD}|{JOB_VERBS}"
    rf"|let)\b)\w+(?= (?!is|has)))|(?!my |the |i |it )(?:\S+ ){{1,4}}(?:only|please|is|are|aren't))"
    r"|(?<=, )i (?:mix|get|find|hate|can't|tend|lose|keep|like|want to \w+ \w+ myself)"
    r"|(?:so|so that) i can (?:follow|keep|scan|skim|copy|read)"
)
_MANNER = (
    rf"{_REPLIES}|your (?:answer|response|\w+s)|keep (?:it (?!in\b|as\b|on\b|that|the|up\b)\w+|things|everything)"
    rf"|{STYLE}"
)
_DISTRIBUTIVE = r"every|each|anything(?! else)|for everything|nothing|per \w+|accordingly|with (?:the )?\w+s you"
_HOUSE_CHOICE = r"^(?:we|\w+s) \w+ .*, not \w+|for any \w+(?=\W*$)"
# People name a clock time for one journey, but a boundary on a whole kind of thing for all of them.
_HOURS = rf"(?:{KIND}|nothing|anything|don't \w+)(?: \S+){{0,3}} (?:before|after|between|past) (?:\d|noon|midnight)\w*"
_CONTRAST = r", (?:not|never|just|no) \w+|rather than|instead of|at once|no more than|at most|tops|for me to|to follow"
_UNIVERSAL = rf"{EVERY}(?! (?:is|was|looks|went|i need))|all (?!of (?:them|it|th)|th[eo]se|right|set|good)\w+"
_PERSONAL = (
    r"(?:with|(?:best|better|out|work|no|easier|much) for|to) me(?=\W*$|,)|(?<!the )(?<!'ll )first(?=\W*$|,)"
    r"|in writing|everything|ahead of|the only way|not an option|(?:remember|be sure) to|(?:is|are) plenty|rather see"
    r"|can't (?:take|do|fly)|something i|for all \w+s|out of (?:this|it)|for anything|(?:speak|act|decide) for me"
    r"|on my behalf|find out|last resort|along(?:side| with)|together with|next to|in advance|right away|that way"
    r"|both \S+ \S+ and"
)
SIGNS = (
    (SCOPE, 2.5),
    (CONSENT, 2.5),
    (OCCASIONS, 2.0),
    (_MANNER, 2.0),
    (_DISTRIBUTIVE, 1.0),
    (_HOUSE_CHOICE, 0.5),
    (_CONTRAST, 1.0),
    (_UNIVERSAL, 1.0),
    (_LIMIT, 0.5),
    (_PERSONAL, 1.0),
    (_HOURS, 1.0),
)
# What makes even the request for a job into a rule.
BINDING = (
    rf"{SCOPE}|{CONSENT}|(?:before|after|when) (?:you|any|each|every|\w+ing|\w+ \w+s\W*$)"
    r"|(?:for|to|on|with|in) (?:every|any|all new)|(?:to|on) everything"
    r"|(?:for|with|to|on) (?:each|all) (?!item|order|reserv|passen|flight|three|of)\w+"
    rf"|(?:add|swap) .* (?:for|to|in) (?:{PLURAL}|[a-z]+-[a-z]+ {PLURAL})\W*$|{_REPLIES}|quote_ (?:stuff|thing)"
    r"|(?:prior to|stop) \w+ing|for everything|at the end of each|tone|style|before the|when (?:the|some)\w*"
    rf"|(?:drop|remove|add|switch to|change to) (?:the |an? )?(?:{STYLE})|rather than|per \w+"
)
GENERIC_OBJECT = (
    rf"(?:^(?!{VERB} )|^(?!(?:{FUNCTION_WORD})\b)\S+ |\b(?:for|in|on|to|with|of|as|me|prefer|like|want|need|use|do|out"
    rf"|up|hate|only|no) ){KIND}(?! (?:to|from|of|for|in) (?:the|this|that)\b| from \w+(?: \w+)? to | about "
    r"| (?:are|is) (?:\w+er than|higher|lower)| \w+[^e]ed\b)"
)
