"""Words too common to tell one text from another: articles, pronouns, prepositions, auxiliaries, question words.

Words that are also names or nouns in daily use ("may", "us") are left off, for a stop word can never be found.
"""

_LISTS = {
    "en": """a about after again all also am an and any are aren as at be because been before being between both but by
        can could couldn did didn do does doesn doing don during each for from had hadn has hasn have haven having he
        her here hers him his how i if in into is isn it its itself just many me might much my no nor not of on or other
        our ours please she should shouldn so some such than that the their theirs them then there these they this those
        through to too until very was wasn we were weren what when where whether which while who whom whose why will
        with would wouldn you your yours""",
    "de": """aber alle als also am an auch auf aus bei beim bin bis da damit dann das dass dem den denn der des dessen
        die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für gibt hat
        hatte hatten habe haben ich ihm ihn ihr ihre ihrem ihren ihrer im in ins ist kann können man mein meine mich mir
        mit nach nicht noch nur ob oder sein seine seinem seinen seiner sich sie sind so über um und uns unter viel
        viele vom von vor wann war waren warum was welche welchem welchen welcher welches wem wen wenn wer werden wie
        wir wird wo wurde wurden zu zum zur""",
    "fr": """à a ai au aux avait avec c ce ces cet cette combien comme comment d dans de des dont du elle elles en est
        et étaient était être eu il ils j je l la le les leur leurs lui m ma mais me mes mon n ne nos notre nous on ont
        ou où par pas peut pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se ses si son sont sur t
        tu un une vos votre vous y""",
    "es": """a al como cómo con cual cuál cuáles cuando cuándo cuánta cuántas cuánto cuántos de del desde donde dónde e
        el él ella ellos en entre era es esa ese esta está están estas este esto estos fue fueron ha han hasta hay la
        las le les lo los más me mi muy ni no nos o para pero por porque puede que qué quien quién se ser si sin sobre
        son su sus también tiene tu un una unas unos y ya yo""",
    "it": """a ad agli ai al all alla alle anche c che chi ci come con cosa cui d da dai dal dall dalla degli dei del
        dell della delle di dove e è ed era essere fra gli ha hanno ho i il in io l la le lo loro ma mi ne negli nei nel
        nell nella nelle non o per perché più può qual quale quali quando quanti quanto questa questo se si sono su sua
        sul sull sulla suo tra un una uno""",
    "pt": """a à ao aos as às até com como da das de do dos e é ela elas ele eles em entre era essa esse esta está este
        eu foi foram há isso já mais mas me meu na não nas no nos o onde os ou para pela pelo pode por porque quais qual
        quando quanto quantos que quem são se sem ser seu seus sobre sua suas também tem um uma""",
    "nl": """aan al als bij dan dat de deze die dit door dus een en er had heb hebben heeft het hij hoe hoeveel hun ik
        in is je kan kunnen maar met mijn naar niet nog of om ons onze ook op over te tot u uit uw van voor waar waarom
        wanneer waren was wat we welk welke werd wie wij worden wordt ze zich zij zijn zo""",
    "sv": """är att av blev de dem den denna deras det detta du efter eller en ett för från hade han hans har hon hur i
        inte jag kan med men min när och om på så sig sin ska som till under vad var varför vem vi vid vilka vilken
        vilket""",
    "da": """af at blev bliver de dem den denne der deres det dette du efter eller en er et for fra han har havde hun
        hvad hvem hvilke hvilken hvis hvor hvordan hvorfor hvornår i ikke jeg kan med men min når og om på så sig sin
        skal som til var ved vi""",
    "no": """å at av ble blir de dem den denne der deres det dette du eller en er et etter for fra hadde han har hun hva
        hvem hvilke hvilken hvis hvor hvordan hvorfor i ikke jeg kan med men min når og om på så seg sin skal som til
        var ved vi""",
    "fi": """ei että hän he ja jo joka jos jotka kanssa kuin kuinka kuka kun me miksi mikä milloin minä missä miten mitä
        mutta myös ne niin nämä ole oli olivat olla on ovat se sekä sen sinä tai tämä tämän te voi""",
    "pl": """a aby ale by był była było były być co czy dla dlaczego do gdzie i ich ile jak jaka jaki jakie jako jego
        jej jest kiedy kto która które który lub ma może na nie o od oraz po przez przy są się ta tak te tego ten to tym
        w we z za ze że""",
    "cs": """a aby ale by byl byla bylo být co do i jak jaká jaké jaký jako je jeho její jsou k kde kdo kdy ke kolik
        která které který má na nebo o od po při pro proč s se si tak také ten to u v ve z za ze že""",
    "ro": """a acest această al ale ar au ca că când care cât ce cel cine cu cum dacă dar de din după ea el este fi fost
        în între la lui mai nu o pe pentru prin sa să sau se și sunt un unde unei unui""",
    "hu": """a aki amely ami az azt csak de egy el és ez ezt ha hány hogy hogyan hol is kell ki meg még mely melyik
        mennyi mi miért mikor milyen mint mit nem vagy van vannak volt""",
    "tr": """ama bir bu çok da daha de en gibi hangi her için ile ise kaç kadar ki kim mi mı mu mü nasıl ne neden nedir
        nerede o olan olarak şu ve veya ya""",
    "id": """ada adalah akan apa atau bagaimana bahwa berapa dalam dan dapat dari dengan di ia ini itu juga kami kapan
        karena ke mana mengapa mereka oleh pada saya sebagai siapa tidak untuk yang""",
    "ru": """а без бы был была были было быть в во вы где да для до его ее её если есть же за и из или им их к как какая
        какие какой когда которая которые который кто ли мы на не но о об он она они от по почему при с сколько со так
        также то у уже что чтобы эта эти это этот я""",
    "uk": """а або але був була були було в ви від він вона вони де для до є з за і із її їх й його коли ми на не по при
        про скільки та також те у хто це цей чи чому що щоб я як яка який які""",
    "el": """αλλά αν από αυτό για δεν είναι ένα η ή ήταν θα και με μια να ο οι ότι ποια ποιο ποιος πότε που πού πώς σε
        στα στη στην στις στο στον τα τη την της τι τις το τον του τους των""",
    "ar": """أن أو أي أين إلى إن التي الذي الذين بين تم ثم ذلك على عن في قد كان كانت كل كم كيف لا لم لماذا ما ماذا متى
        مع من هذا هذه هل هو هي و""",
    "hi": """इस उस एक और कब कहाँ का कि कितना कितने किस की के कैसे को कौन क्या क्यों तक तो था थी थे ने पर भी में यह या ये
        लिए वह वे से ही है हैं हो""",
}

STOP_WORDS = {language: frozenset(words.casefold().split()) for language, words in _LISTS.items()}
