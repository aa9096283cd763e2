(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript) (call)] @base))
(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)]) right: (_) @type) @alias
(lambda) @closure
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(parameters (identifier) @parameter)
(lambda_parameters (identifier) @parameter)
(typed_parameter . (identifier) @name type: (_) @type) @parameter
(default_parameter name: (identifier) @name) @parameter
(typed_default_parameter name: (_) @name type: (_) @type) @parameter
(parameters [(list_splat_pattern (identifier) @name) (dictionary_splat_pattern (identifier) @name)] @parameter @rest)
(typed_parameter (list_splat_pattern (identifier) @name) @rest type: (_) @each) @parameter
(typed_parameter [(list_splat_pattern (identifier) @name) (dictionary_splat_pattern (identifier) @name)] @rest) @parameter
(class_definition type_parameters: (type_parameter (type (identifier) @type_parameter)))

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @assignment @subscriptable
(assignment left: (attribute object: (identifier) @object attribute: (_) @name) type: (_)? @type right: (_)? @value) @attribute
(assignment left: [(pattern_list (identifier) @name @item) (tuple_pattern (identifier) @name @item)] right: (_) @value) @assignment
(assignment left: (pattern_list (attribute object: (identifier) @object attribute: (_) @name) @attribute))
(named_expression name: (_) @name value: (_) @value) @local
(for_statement left: (identifier) @name @local right: (_) @iterable)
(for_statement left: (pattern_list (identifier) @name @item @local) right: (_) @iterable)
(for_in_clause left: (identifier) @name @local right: (_) @iterable)
(for_in_clause left: (pattern_list (identifier) @name @item @local) right: (_) @iterable)
[(tuple_pattern (identifier) @local) (list_pattern (identifier) @local) (pattern_list (list_splat_pattern (identifier) @local))
 (lambda_parameters [(list_splat_pattern (identifier) @local) (dictionary_splat_pattern (identifier) @local)])
 (as_pattern_target (tuple (identifier) @local)) (case_pattern (dotted_name . (identifier) @local .))]
(global_statement (identifier) @global)
(with_item value: (as_pattern . (_) @value alias: (as_pattern_target (identifier) @name @local)) @entered)
(except_clause value: (as_pattern . (_) @type alias: (as_pattern_target (identifier) @name @local)))

(import_statement name: (dotted_name) @module @root) @import
(import_statement name: (aliased_import name: (_) @module alias: (_) @as)) @import
(import_from_statement module_name: (_) @module name: (dotted_name) @name) @import
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @name alias: (_) @as)) @import
(import_from_statement module_name: (_) @module (wildcard_import) @all) @import

(call function: (_) @callee arguments: (_) @arguments) @call
(boolean_operator left: (_) @value operator: "or" right: (_) @otherwise) @cast
(boolean_operator operator: "or" right: (call) @value) @cast
(conditional_expression . (_) @value (_) @otherwise .) @cast
((call function: [(identifier) @_f (attribute attribute: (_) @_f)] arguments: (argument_list . (_) @type)) @cast
 (#eq? @_f "cast"))
(return_statement (_) @return)

(comment) @comment
(decorator) @decorator
(module . (comment)* . (expression_statement . (string) @doc .))
(function_definition body: (block . (expression_statement . (string) @doc .)))
(class_definition body: (block . (expression_statement . (string) @doc .)))

[(if_statement) (elif_clause) (for_statement) (while_statement) (except_clause) (case_clause)
 (conditional_expression) (boolean_operator) (for_in_clause) (if_clause)] @branch

(identifier) @reference
(call function: (_) @value @constructed arguments: (argument_list (keyword_argument name: (_) @initialised @key)))
(class_definition superclasses: (argument_list (keyword_argument name: (_) @label)))
(keyword_pattern . (identifier) @label)
[(assignment left: [(attribute) @written (pattern_list (attribute) @written)]) (augmented_assignment left: (_) @written)
 (delete_statement (attribute) @written)]
(assignment left: [(attribute) (subscript)] @store right: [(identifier) (attribute) (dictionary) (list) (tuple)] @stored)
(raise_statement . [(identifier) @raised (attribute) @raised (call function: (_) @raised)])
(except_clause value: [(identifier) @caught (attribute) @caught (tuple (_) @caught)
                       (as_pattern . [(identifier) @caught (attribute) @caught (tuple (_) @caught)])])
(type (string (string_content) @words @quoted))
((module (expression_statement (_ left: (identifier) @_all right: (_ (string (string_content) @words @listed)))))
 (#eq? @_all "__all__"))
