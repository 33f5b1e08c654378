"""Signs that an English sentence is about a single occasion, searched anywhere in it."""

from makeroom._extract.rule_words import ASKING, DEAL_VERBS, KIND, LEAD_IN, MENDING_VERBS

_POINTING = (
    r"(?<!like )(?<!factor )(?<!ing )(?<!read )(?<!get )(?<!leave )(?<!around )(?<!than )(?<!out of )(?<!none of )"
    r"(?<!keep )(?<!bear )(?<!prefer )(?<!s )(?:this|that|these|those)(?!'s)(?! (?:right|into|in mind|level|way|chat"
    r"|conversation|session|project|repo\w*|codebase|point|you|i|we|is|are|\w+s)\b)"
)
_THIS_TIME = (
    r"(?:for|on|in|with|to|into) (?:this|that)(?: one)?\W*$|this (?:time|one|once)|right now|soon|asap|just yet|yet"
    r"|today|tomorrow|tonight|the (?:above|following)|below\W*$|^try again|within that"
)
_NEXT_STEP = (
    r"go ahead|proceed\w*|go with|move forward|in that case|instead(?! of)|as well|for now|everything is"
    r"|for \d+ people|(?:i|we) want the \w+ \w+ to be|i need to be there"
    r"|once (?:it|that|this|every\w+|you'?\w*) (?:is |are |have )?(?:done|\w+ed)|if (?:possible|needed|necessary|that)"
    r"|if it(?:'s| is)"
)
_PARTICULAR = (
    r"(?=\w*\d)(?=\w*[a-z]{2})(?!\d+[a-z]{1,4}\b)\w{5,}|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov"
    r"|dec)[a-z]* \d+\w*|line \d+|option \w|\d+\.\d+\.\d+|ending (?:in|with)|convert \d+"
)
_LOOKUP = (
    r"anything about|(?:give|show) me (?:examples|options|ideas)|ensure the"
    r"|prefer \w+ (?:that|\w+ing) .{0,30}\d ?[ap]m|a pleasure|(?:for|in) (?:this|that)\W*$"
    r"|show me \w+s (?:to|from|in|near)|these days|how much|(?:learn|know) about"
    r"|tell me about (?!.*(?:front|first|before))\w+"
)
_EDIT_OR_FOIBLE = r"(?:add|fix|update|remove|write)\b.* [\w/]+\.[a-z]{2,4}|(?:i|we) always (?:forget|get|seem|have)"
_INQUIRY = (
    r"(?:can|could|would) (?:you (?:\w+ )?(?:check(?! with)|see|look|help|still|recommend|double-check|suggest any"
    r"|provide|purchase|give me (?:any|some)|confirm (?!with)|(?:let me know|tell me) (?:if|the|how|what))|we (?!stick"
    r"|keep|use (?!my|the)|stay|skip|avoid|speak|talk|drop|not))\w*"
)
_REACTION = (
    r"^(?:yes|yeah|got it|great|perfect)|i (?:apologize|think\W*$)|then\W*$|another|(?:no|every)thing \w+ed"
    r"|(?:say|explain|put) (?:that|this) in|(?:find|search for) (?:\w+ )?\w+s"
)
_ERRAND = (
    r"i(?:'m| am| was) (?:\w+ )?(?:trying|looking|hoping|planning|going) (?:to(?! need)|for)"
    r"|i(?:'d like| would like| want| need) to (?:use|know how|change|cancel|book|pay)"
)
_NEGOTIATION = (
    r"we can(?! skip| drop)|let's (?!keep|stick|stay|use|avoid|not|speak|talk)\w+"
    r"|as (?:requested|planned|discussed|mentioned)|everything (?:looks|sounds|seems)|(?:name|id|number): \S*\w"
)
_SELECTION = r"(?:of|within) (?:those|these|that|them)|both(?! \S+ and)"
_AT_HAND = (
    r"the (?:same|original|other|current|rest|remaining)(?!.* for (?:all|every))"
    r"|my (?:current|original|upcoming|recent)"
)
_PAST = (
    r"(?:has|have) never \w+ed|was|were|did|didn't|had|yesterday|ago"
    r"|(?:i|we|it|they|he|she) (?:just |already )?\w{2,}[^e]ed"
)
_OWN_PLAN = (
    r"i(?:'ll| will| might| hope|'m hoping|'m looking| think i| guess)"
    r"|let me (?!know|approve|decide|sign|pick|choose|review)\w+|thanks? (?:you )?(?:so much |again )?for"
    r"|appreciate (?:your|the)"
)
_REMARK = (
    r"(?:i|we)(?:'d| would)?(?: \w+ly| also| just)? (?:like|want|need|prefer) to(?! (?:be|see|hear|know|approve|review"
    r"|get|read))|help(?! me\W*$| if)|look into|seems|(?:looks?|sounds?) (?:good|great|correct|fine|right)"
    r"|should be (?:in|on|under) (?:my|the|your|file)|last (?:week|month|year|night)|(?:make|(?<!you )do|redo|put|flag"
    r"|round|label|spell) (?:it|this|that)(?! clear| obvious| plain)"
)
_TRANSFORMATION = (
    r"(?:summari[sz]e|rewrite|translate|convert|explain|write) (?:the(?! \w+s\b| date| time)|it|this|that|how|why|\d+)"
    r"(?! (?:in full|so))"
)
_ONE_PRODUCT = (
    r"(?!.* for (?:any|every|each))(?:write|draft|create|generate|compose|give|make|send|find|build|show|tell|suggest"
    r"|recommend)(?: me| us)? "
    r"(?:an?(?! heads| hint)|some|two|three|five|ten|\d+)"
)
_THE_RECORD = (
    r"(?:the|my) (?:\w+ )?(?:order|reservation|refund|exchange|return|upgrade|payment|difference|items?|task|file"
    r"|results|call|search|area|restaurant|hotel|train|rest)(?! (?:number|code|id|date|policy|they))"
)
_WAY_TO_PAY = r"(?:use|with) (?:the|an?|my) (?:\w+ )?(?:card|certificate|visa|paypal|mastercard)|for (?:the )?payment"
_AT_LEISURE = r"(?:it|this|that) when you can\W*$|when you (?:have|get) (?:time|a (?:chance|minute|moment|sec\w*))"
_SMALL_TALK = (
    r"stay safe|take (?:care|your time)|talk to you|these days|keep (?:going|up the|me posted)|you know|i assume"
    r"|leave me alone|what you find|last message|just me|an exception|not necessary|is called"
    r"|(?:if|whether) there (?:is|are) any"
)
AGAINST = (
    (_WAY_TO_PAY, 0.5),
    (_SMALL_TALK, 1.5),
    (_AT_LEISURE, 3.0),
    (_THE_RECORD, 0.5),
    (_POINTING, 1.0),
    (_THIS_TIME, 1.5),
    (_NEXT_STEP, 1.0),
    (_PARTICULAR, 1.0),
    (_LOOKUP, 1.0),
    (_EDIT_OR_FOIBLE, 2.5),
    (_INQUIRY, 2.0),
    (_REACTION, 1.0),
    (_ERRAND, 2.5),
    (_NEGOTIATION, 2.0),
    (_SELECTION, 1.0),
    (_AT_HAND, 1.0),
    (_PAST, 1.0),
    (_OWN_PLAN, 1.5),
    (_REMARK, 1.0),
    (_TRANSFORMATION, 1.5),
    (_ONE_PRODUCT, 1.0),
)

# The commonest sentences of a support chat, in one clause. Matched first, they spare all the other patterns.
PLEASANTRY = (
    r"(?:(?:hi|hello|hey|sure|yes|great|ok|okay|alright|no)\b\W*)?(?:thanks?|i (?:really )?(?:appreciate (?:your|the"
    r"|it\W*$)|understand(?! best| better| only)|see|apologi[sz]e|don't (?:remember|recall))|my (?:\w+ )?(?:id|e-?mail"
    r"|zip code) is \S+$|(?:can|could) you (?:please )?(?:help|assist)|(?:please |let's )?(?:go ahead|proceed)"
    r"|that(?:'s| is) all|looking (?:for|forward)|don't sweat|sounds? (?:good|great|perfect))(?:(?! and | but "
    r"| from now )[^,;:—–(-])*$"
)

# Kinds of sentence that direct nobody, whatever words they hold.
_INDIFFERENCE = (
    r"no (?:\w+ )?preferences?|open (?:to|on) \w+|^nothing \w+(?: all)?\W*$"
    r"|(?:doesn't|does not|don't) (?:really )?(?:matter|care (?:about (?:the|any)|wh))"
    r"|^(?:no\W+)?(?:any|either|whatever(?! you do| happens)|which ?ever)\w* (?:\S+ ){0,7}(?:is|are|will|would"
    r"|should)(?: be)? (?:fine|ok|okay|good|great|do|work|appreciated)"
    r"|^(?:no\W+)?(?:whatever|which ?ever|anything)(?: one| that)? you (?:recommend|suggest|think|like)"
    r"|no (?:particular|specific)|anything (?:specific|in particular|like that)"
)
_CLOSING = (
    r"(?:that(?:'s| is| was| will be| should be)|i have|i've got) (?:all|everything)|(?:i'm|i am) (?:all set|done)"
    r"|need anything (?:else|more|further)|^anything(?:,| in the)|thank(?:s| you) for everything"
    r"|^nothing (?:else|more|further)|(?:let me know|tell me|ask) if you (?:need|require|have)"
    r"|end (?:this|the|our) (?:conversation|chat|call)|(?:i'll|will) (?:\w+ )?keep (?:that|this|it) in mind|^i'll be"
)
_NOT_NEEDED = (
    r"(?<!you )no longer (?:need|want|requir)\w*|(?:need|want) (?:it|them|this|that|these|those|the \w+) any ?more"
    r"|no (?:\w+ ){0,2}(?:needed|necessary|required)\W*$|no need (?:to book|for (?:that|it|travel|insurance))"
)
_FAULT = (
    r"^(?!.*\b(?:if|when|unless|should|must|please|you|don't|so)\b.*\b(?:fail|crash|break|rais))"
    r"(?:\S+ ){1,8}?(?:fails|(?:always|never|still) (?:fail|crash|load|send|work|arrive)s?|crash(?:es|ed)|raises|throws"
    r"|times? out|which (?:breaks|causes)|(?:isn't|aren't) (?:working|loading|going)|gets? (?:logged|kicked|stuck)"
    r"|(?:is|are) (?:silently )?ignored|returns (?:an? )?\d+)(?!.*(?:, |; ))"
)
_REPORT = (
    r"^\w+s (?:(?:comes?|turns?) out \w+|are (?:in|on) (?:the|my|our) (?:\w+ )?(?:spreadsheet|attachment|folder|file"
    r"|e-?mail|ticket)|(?:got \w+|get reject|(?:are|get) (?:shift|swapp|duplicat|garbl|corrupt|misalign|scrambl))ed)"
    r"\W*$|^(?:bought|sent|paid|got|lost|made|left|took|found|saw) (?:it|them)"
    r"|^(?:nobody|no one) (?:ever|has|had) (?:answer|repl|respond|call\w* (?:me )?back|told)"
    r"|^(?!.*[,;])(?:i|we) always (?:lose|miss|misplace)"
)
NO_DIRECTION = f"{_INDIFFERENCE}|{_CLOSING}|{_NOT_NEEDED}|{_FAULT}|{_REPORT}"

# Kinds of sentence that ask for one job or answer one question, unless a binding word says otherwise.
_DEAL = (
    rf"^(?:yes\b|no,)?{LEAD_IN}(?:{ASKING})?(?:only |just )?(?:(?:{MENDING_VERBS}) |(?:{DEAL_VERBS}) "
    rf"(?!(?:me )?{KIND}))(?!(?:back )?to \w+\W*$|me |aside|out |only |.*(?:only|, not \w+)\W*$)\S+"
)
_OWN_ERRAND = (
    r"(?<!assume )(?:i|we)(?:'d| would|'ll| will)?(?: \w+ly| also| just| still)* (?:(?:want|like|need"
    rf"|rather)(?: to)?(?: only| just| also)? (?:{DEAL_VERBS}|know|go|get|leave|travel)|(?:need|want|like) (?:an?|some"
    r"|information|the \w+est))"
)
_DETAIL = (
    r"(?:give|tell|send|get|provide|include|list|just)(?: me| us)?(?: with)? (?:the |their |its |his "
    r"|her )?(?:\S+ ){0,3}(?:address|post ?code|(?:phone|contact|reference|tracking) (?:number|info\w*)|details"
    r"|directions|travel time)"
)
_ANSWER = (
    r"^(?:no|nope|not really|yes|yeah|yep)(?:,(?! (?:please )?(?:don't|never|keep|stop)) \w+| just| that| i| any\w*"
    r"| thanks?)|(?<!make )no (?:\w+ )?(?:insurance|baggage|bags|luggage|changes)(?! (?:offer|without|unless|pitch"
    r"|upsell))"
)
_FALLBACK = r"if (?:multiple|several|both) (?:\w+ ){1,3}available|if (?:\S+ ){0,5}not (?:possible|available)"
_REST_UNCHANGED = r"everything else|(?:stays?|remains?|keep .{1,30}) the same|keep the \w+ as (?:it )?is"
_BRAINSTORM = r"^(?:give|show|send) (?:me|us) (?:some )?(?:ideas|tips|names|examples) (?:for|on) (?:an?|my|our|the)"
_ONE_THING = (
    r"^(?:pick|choose|take|put|tag|mark|send|open|close|mention|list|read|call) the (?:\w+(?:er|en|ed|ld|ew) )?"
    r"\w+(?: back)?\W*$|^tell me (?:what|why|where|which \w+) (?:the|it|this|that) (?:\w+ ){0,2}\w+s\W*$"
)
JOB = f"{_DEAL}|{_OWN_ERRAND}|{_DETAIL}|{_ANSWER}|{_FALLBACK}|{_REST_UNCHANGED}|{_BRAINSTORM}|{_ONE_THING}"

# Rules take these forms too, but most such sentences are about the matter in hand, so they get no benefit of the doubt.
EVERYDAY = (
    r"(?<!, )(?:give|tell|show|send|get|email) (?:me|us) (?:the|which|an?|my|how)|let me know"
    r"|(?:remind|wake|call) me (?:to|at|when)|(?:pick|choose|recommend|suggest) (?:one|an?)"
    r"|(?:refund|send|compare|describe|shorten|understand) (?:it|the|my|to|\W?\d+)"
    r"|^(?:\w+,? )?(?:(?:the|my|an?) (?:\S+ ){0,5}\w*[^\Ws]|we) (?:should|needs?|doesn't|has to|must)|preferably"
    r"|perhaps|keep it in|i (?:would )?prefer (?!to )\w+(?: \w*[^\Ws])?\W*$|doesn't (?:have|need) to|we should"
    r"|could work|prefer (?:an?|it|one|the)|^(?:if [^,]+, \w+|an? .{1,40}) (?:is fine|will do)|make sure it"
    r"|can you \w+ (?:any|for me)|for me\?|can you (?:use|try)|^\w+ it\W*$|(?:tell|show|give) me (?:more|something)"
    r"|the (?:first|second|third|fourth) \w+\W*$|^\w*[^\Ws] is (?:fine|ok|okay)\W*$"
)
