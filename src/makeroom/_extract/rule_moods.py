"""The ways in which an English clause directs someone, each matched at the start of the clause."""

from makeroom._extract.rule_words import (
    EVERY,
    FUNCTION_WORD,
    JOB_VERBS,
    KIND,
    MANNER_VERBS,
    POLICY_VERBS,
    TELLING_VERBS,
    VERB,
)

_BAN = (
    r"(?:(?:do not|don't|dont|try not to|never ever)(?! (?:worry|know|have|think|remember|see|understand|get me|mind"
    r"|really|quite|you\b|\w{3,}ing\b)) \w|never (?!mind|heard|got|had|\w+ed\b)|avoid |refrain |steer clear"
    r"|stay (?:away|out|off)|(?:stop|quit) \w+ing\b|hands off|under no circ|at no (?:point|time)|(?:there(?:'s"
    r"| is) )?no need (?:to|for) (?!worry)|(?:enough|easy) (?:with|on) the|(?:no|zero) (?!(?:problem|worr\w*|thanks?"
    r"|rush|idea|luck|need|way|that|i\b|it\b|further|other|change|extra|additional|one\b|just|particular|specific"
    r"|hurry|worries))(?:\S+ ){0,2}(?:\w+[^\Ws]s|\w+ing)\b|(?:i|we)(?:'d| would)(?: \w+ly| much)? (?:rather"
    r"|prefer)(?: it)?(?: if| that)? you(?! could)|it (?:\w+ly )?(?:bugs|annoys|bothers|irritates|confuses|helps"
    r"|drives) me (?:\w+ )?(?:when|if)|i'd sooner|(?:i'd|i would) (?:\w+ly )?(?:appreciate|like"
    r"|love) it if you(?! could)|(?:you should know )?(?:that )?i (?:won't|will not|refuse to) (?!be|need|have"
    r"|take (?:that|it)|keep)|make no |i (?:\w+ly )?(?:don't like|hate|dislike|can't stand) (?:being|it when|when"
    r"|\w+ing\b)|i (?:like|prefer) (?:it when|to (?:see|know|be|have|get|hear|keep))|(?:i|we) (?:don't|do not"
    r"|never) (?:allow|accept|permit|tolerate|fly|buy|wear|do (?!it|th))|(?:i|we) only (?:ever )?(?:buy|wear|fly|eat"
    r"|drink|use|accept|travel|take|work|read|speak|pay|shop)\b|only (?:i|we) (?:can|may|get)|nothing (?:that|with"
    r"|before|after|over|above|from|earlier|later) |i don't (?:ever )?want (?:you|to (?:hear|see|be (?!transf)\w+ed))"
    r"|(?!i |it |that |this |there )(?:\S+ ){1,7}(?:must(?:n't| not| never)|(?:should|can|may|is|are) never|(?:is"
    r"|are)(?:n't| not) (?:allowed|permitted|to be))\b|you (?:no longer (?:need|have) to|needn't)|you(?:'re"
    r"| are)? (?:must not|mustn't|may not|shouldn't|should not|not (?:allowed )?to|don't (?:need|have) to))"
)
_INSISTING = rf"(?:always|only(?: ever)?) (?:{VERB}\b|(?!(?:{FUNCTION_WORD})\b)\w+(?<!ed)(?<!ing)(?<!s) )"
# An unknown first word is taken for a verb only in a clause that has no verb in the past tense.
_NO_STORY = r"(?!.*\b(?:\w{2,}[^e\W]ed|found|came|went|took|saw)\b(?! \w+s\b))"
_OPEN_ORDER = (
    rf"(?!(?:{FUNCTION_WORD})\b)[a-z]+(?<!ed)(?<!ing)(?<![^s]s) (?:instead of|from the|only the|me|the|my|your|all|an?"
    rf"|that|it|them|{EVERY}|{KIND})\b"
)
# A bare word, an object and a place or a manner: "validate user input at the boundary".
_UNKNOWN_ORDER = (
    rf"[a-z-]{{3,}}(?<!ed)(?<!ing)(?<![^s]s)(?<!ly) (?:(?!(?:{FUNCTION_WORD})\b)[a-z-]+ ){{1,2}}(?:at|in|with|through"
    r"|via|before|after|using|by) (?!.*\b(?:is|are|was|were|would|will|we|they|he|she)\b)(?:\S+ ){0,2}\S+$"
)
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
_WANT = (
    r"(?:i|we)(?:'d| would|'ll)?(?: \w+ly| only| also)? (?:want|need|like|prefer|rather|expect|appreciate"
    r"|don't (?:want|need|care))\b"
)
_DUTY = (
    r"(?!(?:i|there|it|that|they|he|she|what|how|which)\b)(?:\S+ ){1,9}?(?:should(?:n't)?|must(?:n't)?|needs?"
    r"|ha(?:s|ve) to|(?:is|are) (?:not )?to be|requires?|ought to|(?:can(?:'t|not)|may not) (?:exceed|go|be))\b"
)
_CONVENTION = (
    rf"(?:(?:all|for|in) (?:the |my |our |your )?|your |my |our )?(?:{KIND})(?! were| \w+ed\b)|(?:we|our \w+) "
    r"(?!\w+ed\b)"
)
_CONDUCT = (
    r"(?:(?:talk|speak)(?:ing)? (?:to me|like|plain|\w+ly)|stick(?:ing)? (?:to|with) (?!that|my|the \w+ one)|(?:be"
    r"|stay|remain) (?!right|back|in touch|safe|well|tuned|in the|on the line|aware|advised|able|there|sure|\w+ing)\w"
    rf"|(?!prefer \w+\W*$)(?:{POLICY_VERBS})(?:ing)? (?!(?:is|was|of|and|\d+ (?:is|please)|[a-z]+\d\w+)\b)"
    r"|correct m[ey]|keep me (?!posted\W*$|posted on)|(?:bear|keep) in mind|remember that"
    rf"|keep (?:\S+ ){{1,4}}(?:under|below|within|around|to (?:a |one |two |\d))|keep (?:track|a (?:list|log|record"
    r"|note|tally))|focus (?:on just|only) |(?:sound|repeat back|back (?:up )?your) |have (?:some|a bit of) fun"
    r"|(?:finish|end|start|begin|open|close|lead) with (?:an?|your|the (?:answer|conclusion|summary|result)\b)"
    rf"|one \w+ per |leave (?:\S+ ){{1,5}}(?:out\b|alone|untouched|as (?:is|they are)|to (?:me|him|her|them))"
    r"|(?:the )?(?:less|fewer) \w+)"
)
# Lasting facts about the user, in the timeless present.
_TRAIT = (
    r"(?:i|we) (?:don't|do not|can't|cannot) (?!remember|recall|know|see|find|seem|think|have|need|want|believe|wait"
    rf"|locate|access|get|log|make|provide|care|mind)\w+ (?:{KIND}|an? )"
    r"|i don't (?:own|have) an? (?:car|oven|printer|tv|microwave|smartphone|passport|(?:driving "
    r"|driver's )?licen[cs]e)|(?:i|we) (?:care|value|wear|tend|usually|normally|generally|get (?:\w+ed|anxious"
    r"|nervous|\w*sick)|take my|struggle|have (?:trouble|difficulty) (?:read|hear|follow|understand|see)\w+)\b"
    r"|i'm (?:fine|ok|okay|happy|comfortable) (?:with|for) you|it matters"
    r"|i(?:'m| am)? read(?:ing)? (?:these|this|your)|i'm (?:hard of|deaf|blind|(?:afraid|scared|terrified) of"
    r"|not (?:good|great|comfortable|familiar) with)|we (?:target|support|follow|require|prefer|write|keep|run|indent"
    r"|name|ship|stick)\b|the (?:best|only|easiest) way to|i(?:'ve| have) changed my mind about the \w+s\b"
)
_CUSTOM = (
    rf"(?:(?:all|all the|all my|our|your|any) )?(?:{KIND}|{EVERY}(?: \w+)?|(?:money|code|data|time|output|\w+ing"
    rf"|\w+tion)\b)(?: \S+){{0,5}}? (?:go(?:es)?|lives?|stays?|belongs?|comes?|requires?|gets?(?! an? )|uses?|starts?"
    r"|defaults? to|trumps?|ends?|takes?|needs?|means?|counts?|follows?|waits?|works? (?:best|better)|should|must"
    r"|ha(?:s|ve) to|are to|(?:is|are) (?:(?!allowed)\w+ed|written|kept|paid|in))\b"
)
# An order that goes on to say how, and names nothing in particular, needs no known vocabulary.
SAYS_HOW = (
    r"(?!.*\b(?:it|one|first|second|last|there|here|now|up|\w*\d\w*)\W*$|.* the \d|\S+ (?:it|this|that|one|me posted"
    r"|me the \w+est)\b|.*\w\.\w|.* for the |use (?:the|my|an?) |(?:let|call|take|refund|charge|go to|follow up"
    rf"|reply to) |(?:tell|show|give) me (?:what you've|when|where|how|why|more))(?:{MANNER_VERBS}|{TELLING_VERBS}) "
    rf"(?:(?!(?:the|my|me|an?|to|with|up) )\S+ \S+|(?:\S+ ){{1,8}}(?:\w+ly\b|(?:without|between|before|after|when|if) "
    r"|(?:un\w+ed|intact|short|small|clean|separate|\w+ous)\W*$|(?:as|at|in|on|to|with|by|out|off|and) "
    r"(?!(?:the|my) \w+(?: \w+)?\W*$)))"
)
CLAUSE_BREAK = r"[,;:] |[—–(]| -+ | (?:so|but) | (?=please \w|and (?:don't|never|always) )"
TERSE = r"at most|^\w+s (?:with|in|without) .*please|only|first|max|over|everywhere|preferred|for me"
FINITE = (
    r"\b(?:\w+ed\W*$|works|now|i|we|he|she|they|it|that|this|there|is|are|was|were|has|have|had|did|thanks?|sorry)\b"
)
_VERDICT = (
    r"(?!(?:i|no|that|it|this|there|those|these|neither|which|either|any|\w+ one"
    r"|the \w+ one)\b)(?:\S+ ){1,9}?(?:(?:isn't|aren't) (?:an option|allowed|ok|acceptable|for me|needed|necessary)"
    r"|(?:is|are) (?:\w+ly )?(?:a last resort|out\b(?! of)|a no\b|not (?:an option|allowed|ok|acceptable|for me|needed"
    r"|necessary|welcome)|plenty|enough|preferred|preferable|mandatory|required|unnecessary|fine|easier|easiest|best"
    r"|better|useless|the (?:only|default|limit|max\w*|rule)|called|my (?:limit|max\w*|prefer\w+))|(?:is"
    r"|are) (?:more important|for \w+ \w+|pre-?approved|worth|frozen|protected|locked|sacred|optional|something (?:i"
    r"|we))|beats|trumps|(?:don't|doesn't|won't|never) (?:work for|help|interest|suit|agree with)|(?:annoy|confuse"
    r"|bother|lose|distract|drive|stress|throw|suit|help)s? me|will do|only\W*$|(?:matters?|comes?) (?:more|most"
    r"|first))"
)
DESCRIBING = 1.0
# From the strongest down, because the first that matches counts.
MOODS = (
    (_BAN, 3.0),
    (_INSISTING, 3.0),
    (_CONDUCT, 3.0),
    (_CUSTOM, 2.0),
    (_VERDICT, 2.0),
    (rf"(?:{MANNER_VERBS})(?:ing)?\b(?! (?:is|was|of|number)\b) ", 2.0),
    (_WISH, 2.0),
    (_HABIT, 2.0),
    (
        r"(?:no|zero) (?!(?:i|it|that|just|thanks?|problem|luck|idea|hurry|rush|way|wait|worries|additional"
        r"|\w+ is)\b)\w",
        2.0,
    ),
    (_TRAIT, 2.0),
    (_DUTY, 1.5),
    (rf"(?:{TELLING_VERBS})(?:ing)?\b(?! (?:is|was|of)\b) ", 1.5),
    (rf"{_NO_STORY}(?!{VERB}\b){_OPEN_ORDER}", 1.5),
    (rf"(?:{_WANT}) .* (?:only|first)\W*$|it(?:'d| would) be (?:great|nice|good|helpful) to", 1.5),
    (rf"{VERB} (?:(?:\w+, )?{KIND}|instead of|me {KIND}|only |.*(?:, not|rather than| on all| for all) )", 1.5),
    (rf"{_NO_STORY}(?!(?:{FUNCTION_WORD}|{JOB_VERBS})\b){_UNKNOWN_ORDER}", 1.5),
    (rf"{VERB}\b(?! (?:is|was|of)\b) ", 1.0),
    (_WANT, 1.0),
    (_CONVENTION, 1.0),
    (
        r"i (?!(?:have|am|do|don't|can|can't|know|think|understand|see|guess|believe|hope|just|also|really|still|\w+ed"
        r"|\w+ould)\b)",
        0.1,
    ),
)
