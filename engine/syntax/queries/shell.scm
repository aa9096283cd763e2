; A file that is sourced gives all its names. One that is run gives none.
((command name: (command_name (word) @all @relative) . argument: (_) @module @cast)
 (#any-of? @all "source" "."))
((command name: (command_name (word) @relative) . argument: (_) @module @cast)
 (#any-of? @relative "bash" "sh" "zsh" "exec") (#match? @module "^[^-\\s]\\S*\\.(ba|z)?sh\"?$"))
((command name: (command_name (_) @module @relative) @cast)
 (#match? @module "^[^/].*/[\\w.-]+\"?$"))

(function_definition name: (_) @name body: (_) @body) @function
(program (variable_assignment name: (variable_name) @name) @variable)
(program [(declaration_command (variable_assignment name: (variable_name) @name) @variable)
          (list (variable_assignment name: (variable_name) @name) @variable)
          (if_statement (variable_assignment name: (variable_name) @name) @variable)])
(declaration_command ["local" "declare" "typeset"]
  [(variable_assignment name: (variable_name) @local) (variable_name) @local])
(for_statement variable: (_) @local)
(variable_assignment name: [(variable_name) @written (subscript name: (_) @written)])

((command name: (command_name (word) @callee @never_local) argument: (_)* @trailing) @call
 (#match? @callee "^[A-Za-z_][\\w:.-]*$"))
; These run the function that they are given.
((command name: (command_name (word) @_runs) . argument: (word) @callee @never_local @call) @passed
 (#any-of? @_runs "trap" "time" "run" "xargs" "coproc") (#match? @callee "^[A-Za-z_][\\w:.-]*$"))
((command name: (command_name (word) @_runs) . argument: [(raw_string) (string)] @words) (#eq? @_runs "trap"))
((command argument: (word) @_option . argument: (word) @callee @never_local @call) @passed
 (#any-of? @_option "-F") (#match? @callee "^_[\\w:.-]*$"))

(comment) @comment

[(if_statement) (elif_clause) (for_statement) (c_style_for_statement) (while_statement) (case_item) (list)] @branch

(variable_name) @reference
