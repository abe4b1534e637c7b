<?xml version="1.0" encoding="UTF-8"?>
<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<sheetData>
<row r="1">
  <c r="A1" t="inlineStr"><is><t>Item</t></is></c>
  <c r="B1" t="inlineStr"><is><t>Euros</t></is></c>
</row>
<row r="2">
  <c r="A2" t="inlineStr"><is><t>Colour proofs</t></is></c>
  <c r="B2"><v>216</v></c>
</row>
<row r="3">
  <c r="A3" t="inlineStr"><is><t>Courier</t></is></c>
  <c r="B3"><v>24</v></c>
</row>
<row r="4">
  <c r="A4" t="inlineStr"><is><t>Total</t></is></c>
  <c r="B4"><f>SUM(B2:B3)</f><v>240</v></c>
</row>
</sheetData>
</worksheet>
