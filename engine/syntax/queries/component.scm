; The markup of a component, as `syntax/embedded/markup.py` writes it.
((program (labeled_statement label: (_) @name body: (statement_block) @body) @function @unbound @exported)
 (#not-eq? @name "$"))
