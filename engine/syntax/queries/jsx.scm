; Rendering a component calls it.
((jsx_opening_element name: (_) @callee) @new (#match? @callee "^[A-Z]"))
((jsx_self_closing_element name: (_) @callee) @new (#match? @callee "^[A-Z]"))

[(jsx_opening_element name: (identifier) @label) (jsx_self_closing_element name: (identifier) @label) (jsx_closing_element name: (_) @label)]
