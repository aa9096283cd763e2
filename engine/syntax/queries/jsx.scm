; Rendering a component calls it.
((jsx_opening_element name: (_) @callee) @new (#match? @callee "^[A-Z]"))
((jsx_self_closing_element name: (_) @callee) @new (#match? @callee "^[A-Z]"))
([(jsx_opening_element name: (_) @value attribute: (jsx_attribute . (property_identifier) @initialised @key @props))
  (jsx_self_closing_element name: (_) @value attribute: (jsx_attribute . (property_identifier) @initialised @key @props))]
 (#match? @value "^[A-Z]"))
([(jsx_opening_element name: (identifier) @member @key @tag) (jsx_self_closing_element name: (identifier) @member @key @tag)]
 (#match? @key "^[a-z]+[0-9]?$"))

[(jsx_opening_element name: (identifier) @label) (jsx_self_closing_element name: (identifier) @label) (jsx_closing_element name: (_) @label)]
