"""English abbreviations that people type at work, and that documents write out. The small models know few of them.

Only those with one usual meaning in an office are here. A book that uses or defines one keeps its own meaning.
"""

_LISTED = """
    2fa two-factor authentication, mfa multi-factor authentication, sso single sign-on, vpn virtual private network,
    pw password, pwd password, byod bring your own device, pii personal data, nda non-disclosure agreement,
    tos terms of service, sla service level agreement, sow statement of work, rfp request for proposal,
    sop standard operating procedure, kpi key performance indicator, okr objectives and key results,
    hr human resources, hq headquarters, fte full-time employee, eap employee assistance program,
    pto paid time off, ooo out of office, wfh work from home, loa leave of absence, ot overtime,
    ppe personal protective equipment, eod end of day, eow end of week, eom end of month, eoy end of year,
    ytd year to date, fy fiscal year, eta estimated time, dob date of birth, ssn social security number,
    vat value added tax, faq frequently asked questions, mgr manager, dept department, acct account, amt amount,
    appt appointment, mtg meeting, qty quantity, hrs hours, yr year, yrs years, wk week, wks weeks, mins minutes,
    bday birthday, xmas christmas, vacay vacation, hols holidays, db database, cert certificate
"""

ABBREVIATIONS = {words[0]: " ".join(words[1:]) for words in map(str.split, _LISTED.split(","))}
