"""The pairs are model-written."""

import pytest

from openbook._text.slips import is_slip, looks_alike


def pairs(text):
    return [tuple(pair.split("/")) for pair in text.split()]


SLIPS = pairs("""
    lenght/length reciept/receipt refering/referring acounts/accounts usrname/username databse/database liason/liaison
    parentel/parental leeve/leave zorblat/zorblatt cantene/canteen vegetarain/vegetarian seperate/separate
    definately/definitely accomodation/accommodation reimbursemant/reimbursement pasword/password holidya/holiday
    expences/expenses insurence/insurance protocal/protocol sistem/system maintenence/maintenance benifits/benefits
    kuberntes/kubernetes onbaording/onboarding invoive/invoice refuns/refund proceedure/procedure aproval/approval
    probaton/probation overtme/overtime sabatical/sabbatical maternaty/maternity bereavment/bereavement
    milage/mileage warrenty/warranty vacaton/vacation securty/security managment/management adress/address
    emploee/employee pensoin/pension salery/salary laptpos/laptops deadlime/deadline grievence/grievance
""")
LOOK_ALIKES = pairs("""
    nitrite/nitrate methanal/methanol ethanal/ethanol propanal/propanol hexanal/hexanol hanson/hansen olsen/olson
    andersen/anderson larsen/larson petersen/peterson jonsen/jonson lindberg/lindburg hypotension/hypertension
    hypoglycemia/hyperglycemia hypothermia/hyperthermia sulfite/sulfate sulfide/sulfite chlorite/chlorate
    alkene/alkane alkyne/alkene butene/butane hexene/hexane lactase/lactose maltase/maltose ileum/ilium
    perineal/peroneal prednisone/prednisolone abduction/adduction intranet/internet microcytic/macrocytic
    kristen/kirsten stationary/stationery complement/compliment ethanol/methanol
    dysphagia/dysphasia adsorption/absorption bromate/bromide fluorine/fluorene cytosine/cytisine celebrex/cerebrex
""")
ONE_WORD = pairs("""
    colour/color organise/organize centre/center licence/license travelled/traveled catalogue/catalog
    anaemia/anemia sulphate/sulfate programme/program judgement/judgment aluminium/aluminum analyse/analyze
    enrolment/enrollment litres/liters oestrogen/estrogen nitrate/nitrates policy/policies approve/approved
    foreman/foremen analysis/analyses spend/spent lease/leased Müller/Muller receipt/reciept
""")


@pytest.mark.parametrize(("typed", "meant"), SLIPS)
def test_a_slip_is_known(typed, meant):
    assert is_slip(typed, meant)


@pytest.mark.parametrize(("one", "other"), LOOK_ALIKES)
def test_another_word_is_no_slip_but_looks_alike(one, other):
    assert not is_slip(one, other)
    assert not is_slip(other, one)
    assert looks_alike(one, other)
    assert looks_alike(other.title(), one)


@pytest.mark.parametrize(("one", "other"), [*ONE_WORD, ("house", "horse"), ("cat", "cot"), ("refund", "return")])
def test_forms_of_one_word_and_plainly_different_words_do_not_look_alike(one, other):
    assert not looks_alike(one, other)
    assert not looks_alike(other, one)


def test_a_changed_letter_makes_another_name():
    assert not is_slip("smyth", "Smith", name=True)
    assert is_slip("smtih", "Smith", name=True)
    assert looks_alike("Smyth", "Smith")


def test_another_language_has_only_the_kind_of_edit_to_go_by():
    assert is_slip("Urlaup", "Urlaub", language="de")
    assert not is_slip("Nitrit", "Nitrat", language="de")
