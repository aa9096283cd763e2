((function_call name: (identifier) @_f arguments: (arguments . (string content: (_) @module) .)) @cast
 (#eq? @_f "require"))
(chunk (return_statement (expression_list . [(identifier) (function_call) (dot_index_expression)] @value) @export))
(chunk (return_statement (expression_list . (table_constructor
  (field name: (identifier) @as value: [(identifier) (dot_index_expression) (function_call)] @value) @export))))
(chunk (return_statement (expression_list . (function_definition body: (_)? @body) @function @exported)))

(function_declaration "local" name: (identifier) @name body: (_)? @body) @function
(function_declaration name: (identifier) @name body: (_)? @body) @function @exported
(function_declaration name: [(dot_index_expression table: (_) @owner field: (_) @name)
                             (method_index_expression table: (_) @owner method: (_) @name)] body: (_)? @body) @method
(assignment_statement (variable_list . name: (identifier) @name)
                      (expression_list . (function_definition body: (_)? @body))) @function
(assignment_statement (variable_list . name: (dot_index_expression table: (_) @owner field: (_) @name))
                      (expression_list . (function_definition body: (_)? @body))) @method
((field name: (identifier) @name value: (function_definition body: (_)? @body)) @method (#not-match? @method "^\\["))
((function_call name: (identifier) @name arguments: (arguments . (string) @title (function_definition body: (_)? @body))) @test
 (#any-of? @name "describe" "it" "test" "context"))

(variable_declaration (assignment_statement (variable_list . name: (identifier) @name)
                                            (expression_list . (_) @value)) @variable)
(variable_declaration [(variable_list name: (identifier) @name @variable)
                       (assignment_statement (variable_list name: (identifier) @name @variable))])
(chunk (assignment_statement (variable_list . name: (identifier) @name) (expression_list . (_) @value)) @variable @exported)
((chunk (assignment_statement (variable_list . name: (dot_index_expression table: (_) @owner field: (_) @name))
                              (expression_list . (_) @value)) @variable)
 (#not-eq? @name "__index"))
(assignment_statement (variable_list . name: (identifier) @name) (expression_list . (_) @value)) @reassignment
(assignment_statement (expression_list . (table_constructor (field name: (identifier) @name value: (_) @value) @entry)))
((assignment_statement (variable_list . name: (dot_index_expression table: (identifier) @owned field: (_) @name))
                       (expression_list . (_) @value)) @attribute
 (#eq? @owned "self") (#not-match? @value "^function\\b") (#not-eq? @name "__index"))
((parameters . name: (identifier) @parameter @receiver) (#eq? @parameter "self"))
(parameters name: (identifier) @parameter)
(parameters (vararg_expression) @parameter @rest)
(for_generic_clause (variable_list name: (identifier) @local))
(for_numeric_clause name: (identifier) @local)

[(arguments (function_definition) @closure) (binary_expression (function_definition) @closure)
 (parenthesized_expression (function_definition) @closure) (field "[" value: (function_definition) @closure)
 (field !name value: (function_definition) @closure)
 (block (return_statement (expression_list (function_definition) @closure)))
 (assignment_statement (variable_list . name: (bracket_index_expression)) (expression_list (function_definition) @closure))]
[(block) (for_statement)] @scope

(function_call name: (_) @callee arguments: (_) @arguments) @call
; A table stands for its metatable, or for what that looks its missing members up in.
((function_call name: (identifier) @_f
   arguments: (arguments . (_) . [(identifier) (dot_index_expression)] @value)) @cast
 (#eq? @_f "setmetatable"))
((function_call name: (identifier) @_f
   arguments: (arguments . (_) . (table_constructor (field name: (identifier) @_k value: (identifier) @value)))) @cast
 (#eq? @_f "setmetatable") (#eq? @_k "__index"))
(table_constructor . (field)) @cast @literal
(block (return_statement (expression_list . (_) @return)))

(comment) @comment

[(if_statement) (elseif_statement) (for_statement) (while_statement) (repeat_statement)] @branch
(binary_expression ["and" "or"] @branch)

(identifier) @reference
((field name: (identifier) @label) @_field (#not-match? @_field "^\\["))
[(attribute (identifier) @label) (label_statement (identifier) @label) (goto_statement (identifier) @label)]
(assignment_statement (variable_list name: (dot_index_expression) @written))
(assignment_statement (variable_list . name: (bracket_index_expression) @store)
                      (expression_list . [(identifier) (dot_index_expression)] @stored))
