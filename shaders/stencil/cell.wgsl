{# Cells in a buffer's items. Most types have one in each. #}
{% from "expression.wgsl" import unpack, pack %}

{# The cell that is number `part` in `item`. #}
{% macro cell_of(type, item, part) %}{{ unpack(type, item, "(" ~ part ~ " * " ~ 8 * type.size ~ "u)") if type.per_word > 1 else item }}{% endmacro %}

{% macro item_of(type, cells) %}{{ pack(type, cells) if type.per_word > 1 else cells[0] }}{% endmacro %}
