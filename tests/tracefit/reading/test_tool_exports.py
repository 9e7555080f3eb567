"""The layouts in which test and work-item tools export. The files are imitations."""

import json
from pathlib import Path

import pytest

STEPS = {"1": "Heat it.\nIt is hot.\nWait.\nIt holds.", "2": "Open it.\nIt stops."}
JSON_STEPS = [
    json.dumps(
        [
            {"id": 7, "index": at, "fields": {"Action": one, "Data": "", "Expected Result": other}}
            for at, (one, other) in enumerate(steps)
        ]
    )
    for steps in ([("Heat it.", "It is hot."), ("Wait.", "It holds.")], [("Open it.", "It stops.")])
]
EXPORTS = {
    "TestRail": "ID,Title,References,Section,Section Description,Steps,Steps (Step),Steps (Expected Result),Suite ID,"
    "Steps\n"
    "C1,Steady,SYS-1,Heat,Checks that need a hot kiln and much time.,,Heat it.,It is hot.,S1,\n,,,,,,Wait.,It holds.,"
    ",\n"
    "C2,Door,SYS-2,Heat,Checks that need a hot kiln and much time.,,Open it.,It stops.,S1,\n",
    "qTest": "Name,Id,Type,Description,Test Step #,Test Step Description,Test Step Expected Result,Requirement Ids,"
    "Requirements\nSteady,TC-1,Manual,,1,Heat it.,It is hot.,SYS-1,Hold the heat\n"
    "Steady,TC-1,Manual,,2,Wait.,It holds.,SYS-1,Hold the heat\nDoor,TC-2,Automation,,1,Open it.,It stops.,SYS-2,"
    "Stop\n",
    "Zephyr Scale": "Key,Name,Status,Folder,Coverage (Issues),Test Script (Step-by-Step) - Step,"
    "Test Script (Step-by-Step) - Test Data,Test Script (Step-by-Step) - Expected Result,Test Script (Plain Text)\n"
    "K-T1,Steady,Draft,/Heat,SYS-1,Heat it.,,It is hot.,\n,,,,,Wait.,,It holds.,\n"
    'K-T2,Door,Approved,/Heat,SYS-2,,,,"Open it.\nIt stops."\n',
    "Zephyr Squad": "ExecutionId,Issue Key,Test Summary,Executed By,StepId,OrderId,Step,Test Data,Expected Result,"
    "Covers\n"
    "9,K-1,Steady,user_1,71,1,Heat it.,,It is hot.,SYS-1\n,,,,72,2,Wait.,,It holds.,\n"
    "10,K-2,Door,user_1,73,1,Open it.,,It stops.,SYS-2\n",
    "Xray's importer": "TCID;Test Summary;Component;Component;Action;Data;Result;Links\n"
    "1;Steady;UI;Core;Heat it.;;It is hot.;SYS-1\n1;;;;Wait.;;It holds.;\n2;Door;UI;;Open it.;;It stops.;SYS-2\n",
    "Xray in Jira": [
        [
            "Summary",
            "Issue key",
            "Issue id",
            "Issue Type",
            "Custom field (Manual Test Steps)",
            "Outward issue link (Test)",
        ],
        ["Steady", "K-1", "101", "Test", JSON_STEPS[0], "SYS-1"],
        ["Door", "K-2", "102", "Test", JSON_STEPS[1], "SYS-2"],
    ],
    "Azure DevOps": "ID,Work Item Type,Title,Test Step,Step Action,Step Expected,State,Tests\n"
    "41,Test Case,Steady,,,,Design,SYS-1\n,,,1,Heat it.,It is hot.,,\n,,,2,Wait.,It holds.,,\n"
    "42,Test Case,Door,,,,Design,SYS-2\n,,,1,Open it.,It stops.,,\n",
    "columns in another order": "Expected Result,Steps,References,ID\nIt is hot.,Heat it.,SYS-1,C1\n"
    "It holds.,Wait.,,\nIt stops.,Open it.,SYS-2,C2\n",
    "Xray's importer, with some keys": "Issue Id,Issue key,Test Summary,Action,Result,Links\n"
    "1,K-7,Steady,Heat it.,It is hot.,SYS-1\n1,,,Wait.,It holds.,\n2,,Door,Open it.,It stops.,SYS-2\n",
    "steps without numbers": "ID,Title,Description,Expected Result,Covers\nT1,Steady,Heat it.,It is hot.,SYS-1\n"
    ",,Wait.,It holds.,\nT2,Door,Open it.,It stops.,SYS-2\n",
    "Gherkin in columns": 'ID,When,Then,Requirement\nT1,"Heat it.\nIt is hot.\nWait.",It holds.,SYS-1\n'
    "T2,Open it.,It stops.,SYS-2\n",
    "Jira's two parent columns": 'Issue key,Description,Parent,Parent key\nK-1,"Heat it.\nIt is hot.\nWait.\n'
    'It holds.",90,SYS-1\nK-2,"Open it.\nIt stops.",91,SYS-2\n',
    "a sheet with a row for each link": "Requirement ID,Test Case ID,Test Name,Steps,Expected Result\n"
    'SYS-1,T1,Steady,"Heat it.\nIt is hot.\nWait.",It holds.\nSYS-2,T2,Door,Open it.,It stops.\n'
    'SYS-1,T1,Steady,"Heat it.\nIt is hot.\nWait.",It holds.\n',
    "a sheet whose description is the step": "Test ID,Step No,Description,Expected,Verifies\n"
    "T1,1,Heat it.,It is hot.,SYS-1\n,2,Wait.,It holds.,\nT2,1,Open it.,It stops.,SYS-2\n",
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_each_test_has_all_its_steps_and_its_links(cli, tool):
    cli.write(cases=EXPORTS[tool])
    links = cli.init("system.csv", "cases.csv")
    assert {id_[-1]: text for id_, text in cli.texts("cases.csv").items()} == STEPS
    assert {link[:5] + link[-1] for link in links} == {"SYS-11", "SYS-22"}
    assert [one.split()[:2] for one in cli.findings()] == [["uncovered", "SYS-3"]]


XML = {
    "TestRail": "<suite><sections><section><name>Heat</name><cases><case><id>C1</id><title>Steady</title>"
    "<references>SYS-1, SYS-2</references><custom><steps_separated><step><index>1</index><content>Heat it.</content>"
    "<expected>It is hot.</expected></step></steps_separated></custom></case></cases></section></sections></suite>",
    "TestLink": '<testsuite name="Heat"><testcase name="Steady"><externalid>C1</externalid><steps><step>'
    "<actions><![CDATA[<p>Heat it.</p>]]></actions><expectedresults>It is hot.</expectedresults></step></steps>"
    "<requirements><requirement><doc_id>SYS-1</doc_id></requirement><requirement><doc_id>SYS-2</doc_id></requirement>"
    "</requirements></testcase></testsuite>",
    "Zephyr Scale": '<project><testCases><testCase key="C1"><name>Steady</name><folder>Heat</folder><issues><issue>'
    "<key>SYS-1</key></issue><issue><key>SYS-2</key></issue></issues><testScript><steps><step><description>Heat it."
    "</description><expectedResult>It is hot.</expectedResult></step></steps></testScript></testCase></testCases>"
    "</project>",
}


@pytest.mark.parametrize("tool", XML)
def test_a_tools_xml(cli, tool):
    Path("cases.xml").write_text(XML[tool])
    assert cli.init("system.csv", "cases.xml") == {"SYS-1>C1", "SYS-2>C1"}
    (item,) = cli.inspect("cases.xml")["items"]
    assert (item["title"], item["text"], item["section"]) == ("Steady", "Heat it.\nIt is hot.", "Heat")


def test_a_change_to_a_later_step_makes_the_link_suspect(cli):
    cli.write(cases=EXPORTS["TestRail"])
    cli.init("system.csv", "cases.csv")
    cli.write(cases=EXPORTS["TestRail"].replace("It holds.", "It may drift."))
    assert [one.split()[1:3] for one in cli.findings("suspect")] == [["SYS-1", "C1"]]


def test_a_test_without_an_id_is_no_step_of_the_one_above(cli):
    cli.write(cases="ID,Title,Steps,References\nC1,Steady,Heat it.,SYS-1\n,Door,Open it.,SYS-2\n,,Look.,\n")
    assert cli.init("system.csv", "cases.csv") == {"SYS-1>C1"}
    assert (cli.texts("cases.csv"), len(cli.findings("unread"))) == ({"C1": "Heat it."}, 1)


def test_tests_without_ids_go_by_their_names(cli):
    cli.write(
        cases="Test Name,Step Name,Description (Design Steps)\nSteady,Step 1,Heat.\n"
        "Steady,Step 2,Wait.\nDoor,Step 1,Open.\n"
    )
    assert list(cli.texts("cases.csv").values()) == ["Heat.\nWait.", "Open."]


def test_requirements_that_say_how_they_are_tested_stay_requirements(cli):
    cli.write(software="ID,Description,Test Steps,Expected Result\nSW-1,It shall stop.,Open it.,It stops.\n")
    assert cli.texts("software.csv") == {"SW-1": "It shall stop."}


@pytest.mark.parametrize("titles", ["Title 1,Title 2,Title 3", "Title,Title,Title"])
def test_indented_titles_give_parents_and_ids_that_survive_an_insertion(cli, titles):
    rows = [",Epic,Heat,,", ",Feature,,Control,", ",User Story,,,Sample", ",Feature,,Safety,", ",User story,,,Sample"]
    cli.write(tree="\n".join([f"ID,Work Item Type,{titles}", *rows]))
    links, texts = cli.init("tree.csv"), cli.texts()
    named = {">".join(texts[id_] for id_ in link.split(">")) for link in links}
    assert named == {"Heat>Control", "Heat>Safety", "Control>Sample", "Safety>Sample"}
    cli.write(tree="\n".join([f"ID,Work Item Type,{titles}", *rows[:2], ",User Story,,,Filter", *rows[2:]]))
    assert (texts.items() < cli.texts().items(), cli.findings()) == (True, [])


def test_work_items_with_only_a_title(cli):
    cli.write(items="ID,Work Item Type,Title,Description,Parent\n1,Feature,Heat,Hold the heat.,\n2,Task,Sample,,1\n")
    assert (cli.init("items.csv"), cli.texts()) == ({"1>2"}, {"1": "Hold the heat.", "2": "Sample"})


def test_the_ids_of_people_and_of_other_lists_are_told_from_an_items_own(cli):
    cli.write(cases="issuekey,Description,Creator-account-id\nK-1,Heat it up.,77:ab\nK-2,Open the door.,78:cd\n")
    assert list(cli.texts("cases.csv")) == ["K-1", "K-2"]
    cli.write(cases="id,Description,Traceability - Requirements\n1,Heat it up.,2\n2,Open the door.,1\n")
    assert cli.inspect("cases.csv")["links"] == 0
    cli.write(system="id,Text\n1,It shall stop.\n2,It shall heat.\n")
    assert cli.init("system.csv", "cases.csv") == {"2>1", "1>2"}


def test_doorstops_own_workbook(cli):
    rows = [["uid", "level", "text", "links", "active", "derived", "normative"]]
    rows += [["SW001", "1.0", "Motor", "", True, False, False], ["SW004", "1.3", "Gone.", "SYS-3", False, False, True]]
    rows += [["SW002", "1.1", "Sample.", f"SYS-1:{'aB-_9' * 8}=\nSYS-2", True, False, True]]
    cli.workbook("sw.xlsx", Sheet=[*rows, ["SW003", "1.2", "Reset.", "", True, True, True]])
    assert cli.init("system.csv", "sw.xlsx") == {"SYS-1>SW002", "SYS-2>SW002"}
    assert [one.split()[:2] for one in cli.findings()] == [["uncovered", "SYS-3"]]


def test_a_doorstop_document_with_two_parents_and_a_derived_item(cli):
    files = {
        "cus/.doorstop.yml": "settings: {prefix: CUS}",
        "cus/CUS1.yml": "text: Heat.",
        "saf/.doorstop.yml": "settings: {prefix: SAF, parent: CUS}",
        "saf/SAF1.yml": "text: Stop.",
        "sw/.doorstop.yml": "settings: {prefix: SW, parent: CUS}",
        "sw/SW1.yml": "text: Sample.\nlinks: [CUS1, SAF1]",
        "sw/SW2.yml": "text: Reset.\nderived: true",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    assert (cli.init("."), cli.findings()) == ({"CUS1>SW1", "SAF1>SW1"}, [])


def test_a_relation_to_a_core_artifact_of_doors_next(cli, reqif_text):
    one = {key: (key, "Requirement", {"ReqIF.ForeignID": key.upper(), "ReqIF.Text": f"Do {key}."}) for key in "ab"}
    extension = (
        "<TOOL-EXTENSIONS><REQ-IF-TOOL-EXTENSION><SPEC-OBJECT-EXTENSION><SPEC-OBJECT-REF>a</SPEC-OBJECT-REF>"
        "<CORE-SPEC-OBJECT-REF>core</CORE-SPEC-OBJECT-REF></SPEC-OBJECT-EXTENSION></REQ-IF-TOOL-EXTENSION>"
        "</TOOL-EXTENSIONS>"
    )
    content = reqif_text({"High": [one["a"]], "Low": [one["b"]]}, [("b", "core", "Satisfies")])
    Path("a.reqif").write_text(content.replace("</REQ-IF>", f"{extension}</REQ-IF>"))
    assert (cli.init("a.reqif"), cli.findings()) == ({"A>B"}, [])
