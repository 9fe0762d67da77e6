<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="vppflow scenario">
{%- if !faults.is_empty() %}
  <testsuite name="reading the files" tests="{{ faults.len() }}" failures="0" errors="{{ faults.len() }}" skipped="0" time="0">
  {%- for fault in faults %}
    <testcase name="fault {{ loop.index }}" classname="reading the files" time="0">
      <error message="{{ fault }}"/>
    </testcase>
  {%- endfor %}
  </testsuite>
{%- endif %}
{%- for suite in suites %}
  <testsuite name="{{ suite[0].place.file }}" tests="{{ suite.len() }}" failures="{{ self.count(suite, "failure") }}" errors="{{ self.count(suite, "error") }}" skipped="{{ self.count(suite, "skipped") }}" time="{{ self.seconds(suite) }}">
  {%- for report in suite.iter() %}
    <testcase name="{{ report.scenario }}" classname="{{ report.place.file }}" file="{{ report.place.file }}" line="{{ report.place.line }}" assertions="{{ report.counts.assertions }}" time="{{ self.seconds(std::slice::from_ref(report)) }}">
    {%- let ending = self.ending(report) %}
    {%- if !ending.is_empty() %}
      <{{ ending }} message="{{ self.message(report) }}">{{ report.reasons().join("\n") }}</{{ ending }}>
    {%- endif %}
      <system-out>{{ self.timeline(report) }}
Ran on {{ report.ran_on }}, in {{ report.workspace.display() }}</system-out>
    </testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
